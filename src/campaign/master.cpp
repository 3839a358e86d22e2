#include "campaign/master.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "base/ensure.hpp"
#include "base/overloaded.hpp"

namespace mpid::campaign {
namespace {

constexpr Seconds kPauseBetweenStatuses{0.02};
/// Far shorter than the time for which the sender of an offer waits.
constexpr Seconds kStoringNoticePeriod{10};
constexpr Seconds kShortestRescan{0.1};
constexpr Seconds kLongestRescan{5};
/// However large the seed folder, rescanning it takes no more than one part in this many of the time.
constexpr int kRescanPauseFactor = 20;
constexpr std::size_t kMaxOpenSeedBatches = 2;
/// Only this many findings are logged at the info level. Later ones are debug lines.
constexpr std::uint64_t kAnnouncedFindings = 10;

std::string describe_finding(const RunReport& report) {
  const std::string name = report.input.hash.hex();
  switch (report.end) {
    case RunEnd::kCrash: return fmt::format("found a crash: crashes/{}", name);
    case RunEnd::kHang: return fmt::format("found a hang: hangs/{}", name);
    case RunEnd::kSetAside: return fmt::format("input {} is set aside: {}", name, report.reason);
    default: return fmt::format("input {} crashes the engine, but not the program", name);
  }
}

void warn(const std::vector<std::string>& warnings, Actions& out) {
  for (const std::string& warning : warnings) out.emplace_back(LogLine{LogLevel::kWarn, warning});
}

bool sends_to(Rank rank, const Actions& actions) {
  return std::ranges::any_of(actions, [&](const Action& action) {
    return std::holds_alternative<Send>(action) && std::get<Send>(action).to == rank;
  });
}

}  // namespace

Master::Master(MasterConfig config) : config_(std::move(config)) {
  if (config_.self == kRoot) coordinator_.emplace(config_);
}

Actions Master::handle(Event event, Now now) {
  Actions out;
  now_ = now;
  fail_if_lease_expired(out);
  // Messages from this master to itself are handled in this loop, before `advance` starts new work.
  std::deque<Event> events;
  events.push_back(std::move(event));
  while (!failed_ && !events.empty()) {
    Actions step;
    apply(std::move(events.front()), now.running, step);
    events.pop_front();
    if (!failed_ && events.empty() && !sends_to(config_.self, step)) advance(now.running, step);
    for (Action& action : step) {
      if (Send* send = std::get_if<Send>(&action); send != nullptr && send->to == config_.self) {
        events.emplace_back(Received{config_.self, std::move(send->message)});
      } else {
        if (send != nullptr) waits_.sent(*send, now.running);
        out.push_back(std::move(action));
      }
    }
  }
  return out;
}

void Master::apply(Event event, Instant now, Actions& out) {
  std::visit(
      Overloaded{
          [&](Tick) {
            if (now >= peer_deadline()) fail(waits_.overdue(now).value(), out);
          },
          [&](Received& received) { receive(received.from, std::move(received.message), now, out); },
          [&](Inventory& inventory) { coordinator_->distribute(inventory, out); },
          [&](Recovered& recovered) {
            base_counts_ = recovered.history;
            seeds_pending_ = true;
            scan_at_ = now;
            coordinator_->begin(recovered, out);
          },
          [&](Joined) { begin_heartbeat(out); },
          [&](FenceSeen seen) {
            if (seen.highest <= *fence_) {
              lease_.complete_heartbeat();
              return fail_if_lease_expired(out);  // The first heartbeat may outlast the lease that it gains.
            }
            fail({.category = Category::kLeaseLost,
                  .detail =
                      fmt::format("another run has taken over this campaign: its fence is {}, ours is {}",
                                  seen.highest, *fence_)},
                 out);
          },
          [&](Published& batch) { shard_.published(batch, out); },
          [&](Loaded& batch) {
            warn(batch.warnings, out);
            base_counts_.set_aside += batch.unusable.size();
            dispatcher_.loaded(std::move(batch));
          },
          [&](Appended) { commits_.appended(); },
          [&](SeedsFound& found) { take_seeds(std::move(found), now, out); },
          [&](RenewLease) {
            if (coordinator_) coordinator_->cancel_vote(now);
            if (lease_.granted() && !lease_.heartbeat_pending()) begin_heartbeat(out);
          },
          [&](Error& error) { fail(std::move(error), out); },
          [&](WindDown stop) {
            if (stop.failed) return halt();
            if (coordinator_) coordinator_->halt();
            give_up_at_ = std::min(give_up_at_, now + config_.shutdown_grace / 2);
          },
      },
      event);
}

bool Master::expects(Rank from, const Message& message) const {
  const Ownership& ownership = config_.ownership;
  const auto own = [&](const Input& input) { return ownership.owner(input.hash) == config_.self; };
  return std::visit(
      Overloaded{
          [](const Assign&) { return false; },
          [&](const RunReport& report) { return dispatcher_.assigned(from, report.input.hash); },
          [&](const Returned& returned) { return dispatcher_.assigned(from, returned.input); },
          [&](const Offer& offer) {
            return ownership.is_master(from) && offer.bucket == Bucket::kCorpus &&
                   std::ranges::all_of(offer.inputs, own);
          },
          [&](const Stored& stored) { return waits_.awaits_stored(from, stored.ticket); },
          [&](const StillStoring&) { return ownership.is_master(from); },
          [&](const Inventory&) { return from == kRoot && !fence_; },
          [&](const BeginCampaign&) { return from == kRoot && !fence_; },
          [&](const TargetConfirmed&) { return from == kRoot; },
          [&](const AskRuns&) {
            return coordinator_ && fence_ && config_.settings.max_runs && ownership.is_master(from);
          },
          [&](const GrantRuns& grant) { return from == kRoot && dispatcher_.asked_for(grant); },
          [&](const Poll&) { return from == kRoot; },
          [&](const MasterStatus&) { return coordinator_ && fence_ && ownership.is_master(from); },
      },
      message);
}

void Master::receive(Rank from, Message message, Instant now, Actions& out) {
  if (from != config_.self) {
    if (!expects(from, message)) {
      ++dropped_;
      return;
    }
    waits_.received(from, message, now);
  }
  std::visit(Overloaded{
                 [](Assign&) { ensure(false, "only a worker is assigned an input"); },
                 [&](RunReport& report) { take_report(from, std::move(report), out); },
                 [&](Returned& returned) { dispatcher_.returned(from, returned.input); },
                 [&](Offer& offer) {
                   // Before BeginCampaign this master cannot tell what is new.
                   if (!fence_) return early_offers_.push_back({from, std::move(offer)});
                   shard_.accept(from, std::move(offer), out);
                 },
                 [&](Stored& stored) { commits_.stored(stored); },
                 [](StillStoring&) {},
                 [&](Inventory& inventory) { shard_.restore(inventory); },
                 [&](BeginCampaign& begin) {
                   fence_ = begin.fence;
                   out.emplace_back(Join{begin.fence});
                   for (auto& [sender, offer] : std::exchange(early_offers_, {})) {
                     shard_.accept(sender, std::move(offer), out);
                   }
                 },
                 [&](TargetConfirmed&) { commits_.confirm_target(); },
                 [&](AskRuns& ask) { coordinator_->grant(from, ask, out); },
                 [&](GrantRuns& grant) { dispatcher_.granted(grant); },
                 [&](Poll& poll) { poll_ = poll.id; },
                 [&](MasterStatus& status) { coordinator_->receive(from, status, now, out); },
             },
             message);
}

void Master::take_report(Rank worker, RunReport report, Actions& out) {
  dispatcher_.reported(worker, report.input.hash);
  if (report.end != RunEnd::kExited) {
    const bool announced = report.end != RunEnd::kEngineCrash && ++findings_ <= kAnnouncedFindings;
    out.emplace_back(LogLine{announced ? LogLevel::kInfo : LogLevel::kDebug, describe_finding(report)});
  }
  commits_.add_run(std::move(report), out);
}

void Master::take_seeds(SeedsFound found, Instant now, Actions& out) {
  warn(found.warnings, out);
  if (stopping()) return;
  // Seeds come from outside, so they could start work after the root has voted that it is idle.
  if (!found.seeds.empty()) coordinator_->cancel_vote(now);
  // A rescan that finds nothing is not work, or a large folder would keep the job from ever being idle.
  seeds_pending_ = !found.complete && (seeds_pending_ || !found.seeds.empty());
  base_counts_.set_aside += found.too_large;
  commits_.add_seeds(std::move(found.seeds), out);
  Seconds pause = kRescanPauseFactor * (now - scan_began_);
  if (found.complete)
    pause = std::max(pause, std::clamp(config_.settings.max_idle / 2, kShortestRescan, kLongestRescan));
  scan_at_ = seeds_pending_ ? now : now + pause;
}

void Master::halt() {
  failed_ = true;
  if (coordinator_) coordinator_->halt();
}

void Master::fail(Error error, Actions& out) {
  halt();
  out.emplace_back(StopRequest::after(std::move(error)));
}

void Master::fail_if_lease_expired(Actions& out) {
  if (failed_ || now_.real < lease_.expiry()) return;
  fail({.category = Category::kLeaseLost,
        .detail = fmt::format("the work lease expired: no heartbeat succeeded for {:g} s",
                              config_.settings.lease_ttl.count())},
       out);
}

void Master::advance(Instant now, Actions& out) {
  if (!std::exchange(started_, true) && coordinator_ && !stopping()) out.emplace_back(Recover{});
  gave_up_ = now >= give_up_at_;
  send_storing_notices(now, out);
  if (!lease_.granted()) return;

  if (now_.real >= lease_.next_heartbeat()) begin_heartbeat(out);
  if (!gave_up_) shard_.publish(out);
  commits_.commit(now, stopping(), out);
  if (!stopping() && !commits_.congested()) dispatcher_.dispatch(out);
  if (now >= next_scan()) {
    scan_at_ = kNever;
    scan_began_ = now;
    out.emplace_back(ScanSeeds{});
  }
  send_status(now, out);
  if (coordinator_) coordinator_->advance(now, out);
}

// A slow disk may hold an offer up for longer than its sender waits for a master that says nothing.
void Master::send_storing_notices(Instant now, Actions& out) {
  if (!shard_.has_pending_acks() && early_offers_.empty()) {
    storing_notice_at_ = kNever;
    return;
  }
  if (now < storing_notice_at_) {
    storing_notice_at_ = std::min(storing_notice_at_, now + kStoringNoticePeriod);
    return;
  }
  storing_notice_at_ = now + kStoringNoticePeriod;
  std::map<Rank, StillStoring> notices = shard_.unanswered();
  for (const auto& [sender, offer] : early_offers_) notices[sender].tickets.push_back(offer.ticket);
  notices.erase(config_.self);
  for (auto& [sender, notice] : notices) out.emplace_back(Send{sender, std::move(notice)});
}

void Master::begin_heartbeat(Actions& out) {
  lease_.begin_heartbeat(now_.real);
  out.emplace_back(Heartbeat{});
}

void Master::send_status(Instant now, Actions& out) {
  if (idle()) {
    idle_since_ = idle_since_.value_or(now);
  } else if (std::exchange(idle_since_, std::nullopt)) {
    ++busy_periods_;
  }
  if (!poll_ && !(status_changed() && now >= next_status_at_)) return;
  last_status_ = {.poll = std::exchange(poll_, std::nullopt),
                  .idle_for = idle_since_ ? std::optional(now - *idle_since_) : std::nullopt,
                  .busy_periods = busy_periods_,
                  .corpus = shard_.size(),
                  .out_of_runs = dispatcher_.out_of_runs(),
                  .target_confirmed = commits_.target_confirmed(),
                  .reason = commits_.target_confirmed() ? std::string() : commits_.reason()};
  next_status_at_ = now + kPauseBetweenStatuses;
  out.emplace_back(Send{kRoot, last_status_});
}

bool Master::idle() const {
  return !seeds_pending_ && !shard_.has_pending_acks() && !commits_.awaits_acks() && !commits_.writing() &&
         dispatcher_.idle();
}

bool Master::status_changed() const {
  return last_status_.idle_for.has_value() != idle_since_.has_value() ||
         last_status_.target_confirmed != commits_.target_confirmed() ||
         (config_.settings.max_corpus && last_status_.corpus != shard_.size());
}

Instant Master::next_scan() const {
  return stopping() || commits_.open_seed_batches() >= kMaxOpenSeedBatches ? kNever : scan_at_;
}

Instant Master::next_tick(Now now) const {
  if (failed_) return kNever;
  const Instant for_peers = std::min({gave_up_ ? kNever : give_up_at_, peer_deadline(), storing_notice_at_});
  if (!lease_.granted()) return for_peers;
  return std::min({for_peers, now.when(std::min(lease_.next_heartbeat(), lease_.expiry())),
                   commits_.next_commit(), next_scan(), status_changed() ? next_status_at_ : kNever,
                   coordinator_ ? coordinator_->next_tick() : kNever});
}

bool Master::stopped() const {
  if (failed_) return true;
  if (!stopping() || shard_.writing() || commits_.writing()) return false;
  return gave_up_ ||
         (dispatcher_.busy_workers() == 0 && !commits_.awaits_acks() && !shard_.has_pending_acks());
}

std::optional<WorkCounts> Master::counts() const {
  if (!fence_) return std::nullopt;
  WorkCounts counts = commits_.counts();
  counts.corpus = shard_.size();
  counts.queued = shard_.size() - shard_.restored_done() - counts.runs;
  counts.busy_workers = failed_ ? 0 : dispatcher_.busy_workers();
  return counts += base_counts_;
}

}  // namespace mpid::campaign
