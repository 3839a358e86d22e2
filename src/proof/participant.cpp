#include "proof/participant.hpp"

#include <algorithm>
#include <utility>

#include "base/overloaded.hpp"

namespace mpid {
namespace {

constexpr Seconds kFirstRetryPause{0.001};
constexpr Seconds kLongestRetryPause{0.05};
/// If one retry has taken this long at the deadline, the fault is a call that hangs, not a late release.
constexpr Seconds kStalledRetry{0.5};
/// Between the rounds of a race. It stretches a race on a quick mount, so that the other host joins in time.
constexpr Seconds kRacePause{0.0005};

Task from_retried_op(Task task) {
  task.ops.erase(task.ops.begin(), std::ranges::find(task.ops, Expect::kEventualGrant, &Op::expect));
  return task;
}

}  // namespace

bool Participant::expects(const ProofRequest& request) const {
  const Header& header = request.header;
  if (std::holds_alternative<BeginGeneration>(request.body)) {
    return !header_ &&
           (config_.audits()
                ? next_generation_ < config_.audited_folders
                : next_generation_ == 0 || config_.ring.hosts > 1 || config_.seeks_witnesses()) &&
           header == Header{config_.policy.epoch, next_generation_, config_.token(next_generation_), 0};
  }
  if (!header_ || header != Header{header_->epoch, header_->generation, header_->token, header.phase})
    return false;
  if (std::holds_alternative<PhaseRequest>(request.body)) return header.phase > header_->phase;
  return std::holds_alternative<GenerationResult>(request.body) || header.phase == header_->phase;
}

void Participant::receive(ProofRequest request, const std::string& current_call, Now now, ProofActions& out) {
  if (halted_) return;
  if (!expects(request)) {
    ++dropped_;
    return;
  }
  header_ = request.header;
  std::visit(Overloaded{
                 [&](BeginGeneration) {
                   owes_reply_ = true;
                   if (schedule_) schedule_->begin(now.real);
                   out.emplace_back(GatherObservation{proved() ? std::nullopt : std::optional(disk(0))});
                 },
                 [&](PhaseRequest& phase) { begin_phase(std::move(phase), now.running, out); },
                 [&](StallQuery) {
                   if (!owes_reply_) return;
                   const bool only_retrying =
                       !retries_.empty() &&
                       (retry_at_ != kNever || retries_.contains(running_.tasks.front().id));
                   if (only_retrying && now.running - running_since_ < kStalledRetry)
                     return send_results(out);
                   reply(StallReport{current_call}, out);
                 },
                 [&](const GenerationResult& result) { end_generation(result, now.real, out); },
             },
             request.body);
}

void Participant::observed(Observation observation, ProofActions& out) {
  if (owes_reply_ && header_->phase == 0) reply(std::move(observation), out);
}

void Participant::begin_phase(PhaseRequest request, Instant now, ProofActions& out) {
  // The members of the first request stand for good, so a root that changed them would get no agreement.
  if (!members_) members_ = request.members;
  // The root moves on to a new lane after a stall on any host.
  if (request.lane > trial_lane_ && trial_lane_ > 0) {
    out.emplace_back(RunTasks{0, {{.ops = {{Call::kCloseAll}}}}, disk(trial_lane_)});
    lanes_closing_.insert(disk(trial_lane_));
  }
  trial_lane_ = std::max(trial_lane_, request.lane);
  running_.disk = disk(request.lane);
  for (const Task& task : request.tasks) {
    // An audit closes all files before its generation ends.
    if (task.close_afterwards && !config_.audits())
      deferred_[running_.disk].push_back({0, task.file, {{Call::kClose, Expect::kAnything}}});
  }
  owes_reply_ = true;
  failure_sent_ = false;
  results_.clear();
  retries_.clear();
  longest_round_ = {};
  if (request.pacing.after_generation) {
    std::ranges::move(request.tasks, std::back_inserter(deferred_[running_.disk]));
    return send_results(out);
  }
  retry_pause_ = kFirstRetryPause;
  pacing_ = request.pacing;
  phase_began_at_ = now;
  rounds_left_ = std::max(pacing_.rounds, 1U) - 1;
  const bool waits = pacing_.after_stalls && !lanes_closing_.empty();
  if (rounds_left_ == 0 && pacing_.delay == Seconds{0} && !waits)
    return run(std::move(request.tasks), now, out);
  round_ = std::move(request.tasks);
  ++running_.ticket;  // An answer to an earlier phase must not end this one.
  retry_at_ = waits ? kNever : now + pacing_.delay;
  tick(now, out);
}

void Participant::run(std::vector<Task> tasks, Instant now, ProofActions& out) {
  running_ = {running_.ticket + 1, std::move(tasks), running_.disk};
  running_since_ = now;
  retry_at_ = kNever;
  out.emplace_back(running_);
}

void Participant::tasks_done(TasksDone done, Instant now, ProofActions& out) {
  if (done.ticket == 0 && lanes_closing_.erase(done.disk) > 0 && lanes_closing_.empty() &&
      pacing_.after_stalls && owes_reply_)
    return run(round_, now, out);
  if (done.ticket != running_.ticket || !owes_reply_ || header_->phase == 0) return;
  ensure(done.tasks_run <= running_.tasks.size(), "only the tasks of a request are run");
  calls_made_.add(done.calls);
  longest_round_ = std::max(longest_round_, now - running_since_);
  const std::vector<Task>& tasks = running_.tasks;
  const auto not_run = tasks.begin() + static_cast<std::ptrdiff_t>(done.tasks_run);
  const bool failed = !done.results.empty() && done.results.back().fatal();
  const bool lost =
      !done.results.empty() && std::ranges::count(done.results, 0, &OpResult::error_number) == 0;
  if (failed || (is_timed() && now >= phase_began_at_ + pacing_.length)) rounds_left_ = 0;
  std::for_each(tasks.begin(), not_run, [&](const Task& task) { retries_.erase(task.id); });
  for (OpResult& result : done.results) {
    if (result.anomaly == Anomaly::kNotReleased) {
      retries_[result.task] = {result, from_retried_op(*std::ranges::find(tasks, result.task, &Task::id))};
    } else {
      results_.push_back(std::move(result));
    }
  }
  if (not_run != tasks.end()) {
    run({not_run, tasks.end()}, now, out);
  } else if (!retries_.empty()) {
    retry_at_ = now + retry_pause_;
    retry_pause_ = std::min(2 * retry_pause_, kLongestRetryPause);
  } else if (rounds_left_ > 0) {
    next_round(lost, now, out);
  } else {
    return send_results(out);
  }
  if (failed && !std::exchange(failure_sent_, true)) {
    out.emplace_back(Send<ProofReply>{kRoot, {*header_, EarlyFailure{results_.back()}}});
  }
}

// A host that has lost all of a round is behind. It catches up by going on at once, and so the two stay
// level.
void Participant::next_round(bool lost, Instant now, ProofActions& out) {
  --rounds_left_;
  for (Task& task : round_) task.file.round += task.file.round > 0 ? 1 : 0;
  retry_at_ = now + (lost ? Seconds{0} : kRacePause);
  if (is_timed()) {
    retry_at_ = phase_began_at_ + pacing_.length * (pacing_.rounds - 1 - rounds_left_) / pacing_.rounds;
    std::rotate(round_.begin(), round_.begin() + 1, round_.end());
  }
  tick(now, out);
}

void Participant::tick(Instant now, ProofActions& out) {
  if (now < retry_at_) return;
  if (retries_.empty()) return run(is_timed() ? std::vector{round_.at(0)} : round_, now, out);
  std::vector<Task> tasks;
  for (const auto& [id, retry] : retries_) tasks.push_back(retry.task);
  run(std::move(tasks), now, out);
}

void Participant::send_results(ProofActions& out) {
  for (const auto& [id, retry] : std::exchange(retries_, {})) results_.push_back(retry.refusal);
  const Digest signature = config_.signature(next_generation_, members_.value(), calls_made_);
  reply(PhaseReply{std::exchange(results_, {}), signature, longest_round_}, out);
}

void Participant::reply(decltype(ProofReply::body) body, ProofActions& out) {
  ensure(owes_reply_ && header_, "a master replies once in each phase");
  owes_reply_ = false;
  retry_at_ = kNever;
  out.emplace_back(Send<ProofReply>{kRoot, {*header_, std::move(body)}});
}

void Participant::end_generation(const GenerationResult& result, RealInstant now, ProofActions& out) {
  if (schedule_) schedule_->complete(!result.cause, now);
  if (result.cause) return halt();
  header_.reset();
  calls_made_ = {};
  lanes_closing_.clear();
  owes_reply_ = false;
  retry_at_ = kNever;
  for (auto& [disk, tasks] : std::exchange(deferred_, {}))
    out.emplace_back(RunTasks{0, std::move(tasks), disk});
  if (next_generation_++ > 0 || config_.audits()) return;
  if (config_.renews()) schedule_.emplace(config_.policy, config_.timeout, now);
  out.emplace_back(ProofPassed{});
}

void Participant::halt() {
  if (schedule_) schedule_->abandon();
  halted_ = true;
  owes_reply_ = false;
  retry_at_ = kNever;
}

std::optional<RenewalMetrics> Participant::metrics() const {
  return schedule_ ? std::optional(schedule_->metrics()) : std::nullopt;
}

}  // namespace mpid
