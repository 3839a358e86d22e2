#include "job/workload.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/overloaded.hpp"

namespace mpid {

std::optional<Error> clock_failure(Now now) {
  if (now.went_back <= Seconds{1e-6}) return std::nullopt;
  return local_error(fmt::format("the monotonic clock went back by {:g} s", now.went_back.count()));
}

// The limit on a stall is longer than a lease, so that a stuck heartbeat is reported as a lost lease.
Workload::Workload(const Settings& settings, Rank rank, const Role& role)
    : rank_(rank),
      own_master_(role.master.rank),
      is_worker_(settings.command == Command::kRun && rank != role.master.rank),
      stall_limit_(settings.campaign.lease_ttl + settings.probe_timeout),
      courier_(settings.campaign.transfers) {
  if (settings.command != Command::kRun || is_worker_) return;
  // An answer crosses the network twice, and TCP may hold each way up for as long as a rank may be silent.
  master_.emplace(campaign::MasterConfig{.self = rank,
                                         .host = role.master.host_name,
                                         .workers = role.master.workers,
                                         .ownership = campaign::Ownership(role.owners),
                                         .settings = settings.campaign,
                                         .shutdown_grace = settings.shutdown_grace,
                                         .answer_limit = 2 * silence_limit(settings)});
}

void Workload::start(Now now, RankActions& out) {
  ensure(!started_ && !winding_down_, "work starts once, and not after a stop");
  started_ = true;
  runner_open_ = is_worker_;
  if (is_worker_) out.emplace_back(OpenRunner{});
  if (master_) handle(Tick{}, now, out);
  for (campaign::Received& early : std::exchange(early_, {})) handle(std::move(early), now, out);
}

bool Workload::receive(Rank from, campaign::Message message, Now now, RankActions& out) {
  if (is_worker_) return started_ && from == own_master_ && receive_as_worker(std::move(message), out);
  if (!master_ || std::holds_alternative<campaign::Assign>(message)) return false;
  campaign::Received received{from, std::move(message)};
  started_ ? handle(std::move(received), now, out) : early_.push_back(std::move(received));
  return true;
}

// A master assigns only a few inputs at a time, so a worker always has room.
bool Workload::receive_as_worker(campaign::Message message, RankActions& out) {
  if (auto* assign = std::get_if<campaign::Assign>(&message)) {
    out.emplace_back(std::move(*assign));
    return true;
  }
  if (!courier_.expects(own_master_, message)) return false;
  std::optional<campaign::Message> whole = courier_.receive(own_master_, message);
  courier_.admit([](Rank /*master*/) { return true; }, 0);
  flush_courier(out);
  return !whole || receive_as_worker(std::move(*whole), out);
}

void Workload::run_finished(campaign::Message answer, RankActions& out) {
  courier_.send({own_master_, std::move(answer)});
  flush_courier(out);
}

void Workload::flush_courier(RankActions& out) {
  for (campaign::Send& send : courier_.take_sends())
    out.emplace_back(Send<Message>{send.to, std::move(send.message)});
}

void Workload::handle(campaign::Event event, Now now, RankActions& out) {
  ensure(started_ && master_, "only a master that has started gets events of the campaign");
  if (std::optional<Error> failed = clock_failure(now)) event = std::move(*failed);  // It times the lease.
  const auto pass_on_stop = [&](StopRequest& request) {
    for (Error& error : request.errors) {
      if (error.category == Category::kLeaseLost && !journal_call_.empty())
        error.detail += ", in " + journal_call_;
      failure_ = error;
    }
    out.emplace_back(Send<Message>{rank_, std::move(request)});
  };
  for (campaign::Action& action : master_->handle(std::move(event), now)) {
    std::visit(Overloaded{
                   [&](campaign::Send& send) {
                     out.emplace_back(Send<Message>{send.to, std::move(send.message)});
                   },
                   pass_on_stop,
                   [&](auto& other) { out.emplace_back(std::move(other)); },
               },
               action);
  }
}

void Workload::tick(const RankTick& tick, Now now, RankActions& out) {
  if (!started_ || !master_) return;
  journal_call_ = tick.journal.call;
  if (now.running >= master_->next_tick(now)) handle(Tick{}, now, out);
  if (tick.store.length < stall_limit_) return;
  const std::string where = tick.store.call.empty() ? "" : ", in " + tick.store.call;
  handle(Error{.category = Category::kTimeout,
               .detail = fmt::format("the campaign's disk work made no progress for {:g} s{}",
                                     stall_limit_.count(), where)},
         now, out);
}

void Workload::wind_down(bool failed, Now now, RankActions& out) {
  const bool first = !std::exchange(winding_down_, true);
  if (first && runner_open_) out.emplace_back(CloseRunner{});
  if (started_ && master_) handle(campaign::WindDown{failed}, now, out);
  // The other masters may have started, and would wait for this one.
  if (first && !started_ && master_ && !failed)
    out.emplace_back(Send<Message>{kRoot, campaign::OffersOver{}});
}

void Workload::renew_lease(Now now, RankActions& out) {
  if (started_ && master_) handle(campaign::RenewLease{}, now, out);
}

}  // namespace mpid
