#include "campaign/master.hpp"

#include <fmt/format.h>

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
constexpr std::size_t kMaxOpenSeedBatches = 2;
constexpr std::size_t kMaxOpenHandOvers = 64;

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
  if (config_.self == kRoot && !config_.settings.afl_sync.empty()) exporter_.emplace();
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
      if (Send* send = std::get_if<Send>(&action); send == nullptr) {
        out.push_back(std::move(action));
      } else if (send->to == config_.self) {
        events.emplace_back(Received{config_.self, std::move(send->message)});
      } else {
        waits_.sent(*send, now.running);
        courier_.send(std::move(*send));
      }
    }
  }
  for (Send& send : courier_.take_sends()) {
    if (Courier::is_transfer(send.message)) waits_.sent(send, now.running);
    out.emplace_back(std::move(send));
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
          [&](Recovering& progress) { coordinator_->report(progress, now, out); },
          [&](Inventory& inventory) {
            if (exporter_) exporter_->add(inventory);
            coordinator_->distribute(inventory, now, out);
          },
          [&](Recovered& recovered) {
            base_counts_ = recovered.history;
            seeds_.start(now);
            guide_.restore(recovered, now_, out);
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
          [&](Published& batch) { take_published(batch, out); },
          [&](Loaded& batch) { take_loaded(std::move(batch), out); },
          [&](Filed) { commits_.filed(); },
          [&](Appended) { commits_.appended(); },
          [&](SeedsFound& found) { take_seeds(std::move(found), now, out); },
          [&](CoverageNoted) { guide_.noted(); },
          [&](Exported& batch) { exporter_->exported(batch, out); },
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
  const auto own = [&](const Candidate& each) { return ownership.owner(each.input.hash) == config_.self; };
  const auto asked_for = [&](const Digest& input, bool control) {
    return control ? vetting_.control_under_way(from, input) : dispatcher_.assigned(from, input);
  };
  return std::visit(
      Overloaded{
          [](const Assign&) { return false; },
          [&](const RunReport& report) { return asked_for(report.input, report.control); },
          [&](const Returned& returned) { return asked_for(returned.input, returned.control); },
          [&](const Offer& offer) {
            return ownership.is_master(from) && std::ranges::all_of(offer.candidates, own);
          },
          [&](const Stored& stored) { return waits_.awaits_stored(from, stored.ticket); },
          [&](const StillStoring&) { return ownership.is_master(from); },
          [&](const Inventory&) { return from == kRoot && !fence_; },
          [&](const BeginCampaign&) { return from == kRoot && !fence_; },
          [&](const Controls&) { return from == kRoot; },
          [&](const HandOver&) {
            return fence_ && (coordinator_ ? ownership.is_master(from) : from == kRoot);
          },
          [&](const AskRuns&) {
            return coordinator_ && fence_ && config_.settings.max_runs && ownership.is_master(from);
          },
          [&](const GrantRuns& grant) { return from == kRoot && dispatcher_.asked_for(grant); },
          [&](const Poll&) { return from == kRoot; },
          [&](const MasterStatus&) { return coordinator_ && fence_ && ownership.is_master(from); },
          [&](const Share&) {
            return config_.settings.guided() && (coordinator_ ? ownership.is_master(from) : from == kRoot);
          },
          [&](const NewInputs&) { return exporter_ && ownership.is_master(from); },
          [&](const OffersOver&) { return coordinator_ && ownership.is_master(from); },
          [&](const AllOffersOver&) { return from == kRoot; },
          [&](const auto& /*part of a transfer*/) {
            return (ownership.is_master(from) || std::ranges::count(config_.workers, from) > 0) &&
                   courier_.expects(from, message);
          },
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
                 [&](RunReport& report) { take_report(from, std::move(report), now, out); },
                 [&](Returned& returned) { take_back(from, returned, out); },
                 [&](Offer& offer) {
                   // Before BeginCampaign this master cannot tell what is new.
                   if (!fence_) return early_offers_.push_back({from, std::move(offer)});
                   shard_.accept(from, std::move(offer), out);
                 },
                 [&](Stored& stored) { guide_.stored(commits_.stored(stored), true, now_); },
                 [](StillStoring&) {},
                 [&](Inventory& inventory) { shard_.restore(inventory); },
                 [&](BeginCampaign& begin) {
                   fence_ = begin.fence;
                   out.emplace_back(Join{begin.fence});
                   for (auto& [sender, offer] : std::exchange(early_offers_, {})) {
                     shard_.accept(sender, std::move(offer), out);
                   }
                 },
                 [&](Controls& controls) { vetting_.learn(controls); },
                 [&](HandOver& part) { take_hand_over(from, std::move(part), out); },
                 [&](AskRuns& ask) { coordinator_->grant(from, ask, out); },
                 [&](GrantRuns& grant) { dispatcher_.granted(grant); },
                 [&](Poll& poll) { poll_ = poll.id; },
                 [&](MasterStatus& status) { coordinator_->receive(from, status, now, out); },
                 [&](Share& share) { guide_.receive(share, now_); },
                 [&](NewInputs& inputs) {
                   for (const Digest& hash : inputs.hashes) exporter_->add(hash);
                 },
                 [&](OffersOver&) { coordinator_->offers_over(from, out); },
                 [&](AllOffersOver&) { all_offers_over_ = true; },
                 [&](auto& /*part of a transfer*/) {
                   if (auto whole = courier_.receive(from, message))
                     receive(from, std::move(*whole), now, out);
                 },
             },
             message);
}

// The outputs are inputs like any other, whether or not their run will count.
void Master::take_report(Rank worker, RunReport report, Instant now, Actions& out) {
  if (report.control) return carry_out(vetting_.control_ran(worker, report, out), out);
  const Queued input = dispatcher_.answered(worker, report.input);
  if (input.needs_replay) return take_replay(input, std::move(report), out);

  std::vector<Candidate> outputs;
  for (Input& output : report.outputs) outputs.push_back({std::move(output)});
  Bits features;
  for (std::size_t index = 0; index < std::min(outputs.size(), report.replays.size()); ++index)
    outputs[index].appraisal =
        guide_.appraise(std::move(report.replays[index]), report.coverage_varies, features, out);
  FinishedRun run{.queued = input,
                  .generated = static_cast<std::uint32_t>(outputs.size()),
                  .symptom = report.symptom,
                  .capped = report.capped,
                  .solved = std::move(report.solved)};
  run.next_pass = next_pass(run, config_.settings);
  if (run.next_pass != kNoPass) run.symptom.reset();  // The last pass will show whether it is cramped.
  run.ticket = commits_.offer_outputs(report.input, std::move(outputs), std::move(features), out);
  carry_out(vetting_.ran(worker, std::move(run), report, now, out), out);
}

void Master::take_replay(const Queued& input, RunReport report, Actions& out) {
  report.replays.resize(1);
  Bits features;
  const Appraisal appraisal =
      guide_.appraise(std::move(report.replays[0]), report.coverage_varies, features, out);
  guide_.stored(features, false, now_);
  const bool filed_by_run = input.pass == kNoPass && input.filed_in == Bucket::kCrashes;
  if (appraisal.symptom && !filed_by_run && appraisal.symptom->as_replay_finding() > input.replay_finding)
    commits_.add_death({input, *appraisal.symptom, config_.host}, out);
  shard_.replayed(input, appraisal);
}

void Master::take_published(const Published& batch, Actions& out) {
  if (!config_.settings.afl_sync.empty()) out.emplace_back(Send{kRoot, NewInputs{batch.hashes}});
  for (ReplayDeath& death : shard_.published(batch, out)) commits_.add_death(std::move(death), out);
}

void Master::take_back(Rank worker, const Returned& returned, Actions& out) {
  if (returned.control) {
    vetting_.control_returned(worker);
  } else {
    dispatcher_.requeue({dispatcher_.answered(worker, returned.input)});
  }
  if (returned.fault) return carry_out(vetting_.retire(worker, *returned.fault, out), out);
  vetting_.stops(worker);
}

// Only a fair run adds to the solver's map, or the map would hide the outputs of the run that replaces it.
void Master::carry_out(Vetting::Ruling ruling, Actions& out) {
  for (FinishedRun& run : ruling.fair) {
    guide_.solved(run.solved);
    if (run.next_pass != kNoPass) {
      Queued retry = run.queued;
      retry.pass = run.next_pass;
      shard_.add(retry);
    }
    commits_.add_run(std::move(run), out);
  }
  dispatcher_.requeue(ruling.unfair);
}

// Where no master is left to run them, the job ends, and the inputs are still queued on disk.
void Master::take_hand_over(Rank from, HandOver part, Actions& out) {
  out.emplace_back(Send{from, Stored{part.ticket}});
  const std::optional<Rank> successor = coordinator_ ? coordinator_->successor_of(from) : config_.self;
  if (successor == config_.self) return dispatcher_.adopt(part);
  if (successor) commits_.hand_over(*successor, std::move(part), out);
}

void Master::take_loaded(Loaded batch, Actions& out) {
  warn(batch.warnings, out);
  for (const Queued& unusable : dispatcher_.loaded(std::move(batch))) {
    if (unusable.pass == kNoPass) continue;
    ++base_counts_.set_aside;
    base_counts_.done_for_others += config_.ownership.owner(unusable.input) == config_.self ? 0 : 1;
    shard_.forget(unusable.input);
  }
}

void Master::take_seeds(SeedsFound found, Instant now, Actions& out) {
  warn(found.warnings, out);
  if (stopping()) return;
  // Seeds come from outside, so they could start work after the root has voted that it is idle.
  if (!found.empty()) coordinator_->cancel_vote(now);
  seeds_.scanned(found, now);
  base_counts_.set_aside += found.too_large;
  if (exporter_) exporter_->scanned(found);

  // Under guidance the test cases of AFL++ take their turn by what they add.
  const bool guided = config_.settings.guided();
  const Appraisal of_seed{.priority = Priority::kSeed, .needs_replay = guided};
  const Appraisal of_test_case{
      .priority = guided ? Priority::kOrdinary : Priority::kSeed, .needs_replay = guided, .imported = true};
  std::vector<Candidate> candidates;
  for (Input& input : found.seeds) candidates.push_back({std::move(input), of_seed});
  for (Input& input : found.test_cases) candidates.push_back({std::move(input), of_test_case});
  commits_.offer_seeds(std::move(candidates), out);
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
  if (stopping() && dispatcher_.busy_workers() == 0 && commits_.open_tickets() == 0 &&
      !std::exchange(offers_over_, true))
    out.emplace_back(Send{kRoot, OffersOver{}});
  if (!lease_.granted()) return;

  if (now_.real >= lease_.next_heartbeat()) begin_heartbeat(out);
  if (!gave_up_) {
    make_room();
    shard_.publish(out);
    commits_.file_findings(out);
    guide_.advance(now, stopping(), out);
    if (exporter_) exporter_->advance(out);
  }
  commits_.commit(now, stopping(), out);
  if (dispatching()) dispatcher_.dispatch(now, out);
  if (stopping() && (gave_up_ || dispatcher_.busy_workers() == 0) && !std::exchange(held_reported_, true))
    vetting_.report_held_findings(out);
  if (!stopping() && vetting_.all_retired()) hand_over_queue(out);
  if (now >= next_scan()) {
    seeds_.begin_scan(now);
    out.emplace_back(ScanSeeds{});
  }
  send_status(now, out);
  if (coordinator_) coordinator_->advance(now, out);
}

// The room for other masters depends on this master's disk alone, so masters never wait for each other in a
// circle.
void Master::make_room() {
  const auto is_master = [this](Rank rank) { return config_.ownership.is_master(rank); };
  courier_.admit(is_master, shard_.bytes_of_others());
  courier_.admit(std::not_fn(is_master), commits_.open_bytes());
}

void Master::hand_over_queue(Actions& out) {
  while (commits_.open_tickets() < kMaxOpenHandOvers) {
    std::optional<HandOver> part = dispatcher_.surrender();
    if (!part) return;
    commits_.hand_over(kRoot, std::move(*part), out);
  }
}

// A slow disk may hold an offer up for longer than its sender waits for a master that says nothing.
void Master::send_storing_notices(Instant now, Actions& out) {
  if (!shard_.has_pending_acks() && early_offers_.empty() && courier_.waiting().empty()) {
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
  for (const Rank sender : courier_.waiting()) {
    if (config_.ownership.is_master(sender)) notices[sender].full = true;
  }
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
                  .target = vetting_.health()};
  next_status_at_ = now + kPauseBetweenStatuses;
  out.emplace_back(Send{kRoot, last_status_});
}

bool Master::dispatching() const {
  return !stopping() && !commits_.congested() &&
         courier_.unsent_bytes() < 2 * config_.settings.transfers.room_bytes;
}

bool Master::work_open() const {
  return shard_.has_pending_acks() || commits_.open_tickets() > 0 || commits_.has_unfiled() ||
         guide_.busy() || (exporter_ && exporter_->busy());
}

bool Master::idle() const {
  return !seeds_.pending() && !work_open() && !commits_.writing() && dispatcher_.idle();
}

bool Master::status_changed() const {
  return last_status_.idle_for.has_value() != idle_since_.has_value() ||
         vetting_.differs_from(last_status_.target) ||
         (config_.settings.max_corpus && last_status_.corpus != shard_.size());
}

Instant Master::next_scan() const {
  return stopping() || commits_.open_seed_batches() >= kMaxOpenSeedBatches ? kNever : seeds_.next_scan();
}

Instant Master::next_tick(Now now) const {
  if (failed_) return kNever;
  const Instant for_peers = std::min({gave_up_ ? kNever : give_up_at_, peer_deadline(), storing_notice_at_});
  if (!lease_.granted()) return for_peers;
  return std::min(
      {for_peers, now.when(std::min(lease_.next_heartbeat(), lease_.expiry())), commits_.next_commit(),
       gave_up_ ? kNever : guide_.next_tick(), next_scan(), dispatching() ? vetting_.next_control() : kNever,
       status_changed() ? next_status_at_ : kNever, coordinator_ ? coordinator_->next_tick() : kNever});
}

bool Master::stopped() const {
  if (failed_) return true;
  if (!stopping() || shard_.writing() || commits_.writing() || (exporter_ && exporter_->writing()))
    return false;
  return gave_up_ || (all_offers_over_ && !work_open());
}

std::optional<WorkCounts> Master::counts() const {
  if (!fence_) return std::nullopt;
  WorkCounts counts = commits_.counts();
  counts.corpus = shard_.size();
  counts.queued = shard_.size() - shard_.restored_done() - commits_.finished();
  counts.imported = shard_.imported();
  if (exporter_) counts.exported = exporter_->count();
  counts.coverage = guide_.counts(now_);
  counts.retired_workers = vetting_.retired_workers();
  counts.busy_workers = failed_ ? 0 : dispatcher_.busy_workers();
  return counts += base_counts_;
}

}  // namespace mpid::campaign
