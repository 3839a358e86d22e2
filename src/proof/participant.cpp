#include "proof/participant.hpp"

#include <algorithm>
#include <utility>

namespace mpid {
namespace {

constexpr Seconds kFirstRetryPause{0.001};
constexpr Seconds kLongestRetryPause{0.05};
/// A retry that has run for longer than this at the deadline is itself the trouble.
constexpr Seconds kPatienceWithRetry{0.5};

}  // namespace

Actions Participant::receive(const Summons& summons, Instant now) {
  const Heading expected{charter_.policy.epoch, next_generation_, charter_.token(next_generation_), 0};
  const bool wanted = next_generation_ == 0 || schedule_.has_value();
  if (halted_ || heading_ || !wanted || summons.heading != expected) return drop();
  heading_ = expected;
  owes_answer_ = true;
  if (schedule_) schedule_->begin(now);
  return {Observe{next_generation_}};
}

Actions Participant::observed(Observation observation) {
  if (!heading_ || heading_->step != 0 || !std::exchange(owes_answer_, false)) return {};
  return {Send{kRoot, Membership{*heading_, std::move(observation)}}};
}

Actions Participant::receive(const Order& order, Instant now) {
  if (!heading_ || !in_flight(order.heading) || order.heading.step <= heading_->step) return drop();
  // The members of the first order stand for good, so a root that changed them would get no agreement.
  if (!members_) members_ = order.members;
  if (heading_->step == 0) {
    std::vector<LockCounts> full;
    for (const LockKind kind : charter_.kinds) full.push_back(charter_.ring.full_counts(kind));
    transcript_ = charter_.transcript(next_generation_, *members_, full);
  }
  heading_ = order.heading;
  owes_answer_ = true;
  settled_.clear();
  refused_.clear();
  alarm_raised_ = false;
  retry_pause_ = kFirstRetryPause;
  for (const Task& task : order.tasks) {
    if (task.duty == Duty::kRelease) closings_.push_back({Duty::kClose, task.file});
  }
  return start(order.tasks, now);
}

Actions Participant::start(std::vector<Task> tasks, Instant now) {
  if (!heading_) return {};
  started_at_ = now;
  retry_at_ = kNever;
  tasks_ = tasks;
  return {Perform{++ticket_, std::move(tasks), heading_->token.hex()}};
}

Actions Participant::performed(std::uint64_t ticket, std::vector<Finding> findings, Instant now) {
  if (ticket != ticket_ || !owes_answer_ || !heading_) return {};
  const bool damned = !findings.empty() && findings.back().damning();
  const auto undone =
      damned ? std::find(tasks_.begin(), tasks_.end(), findings.back().task) + 1 : tasks_.end();
  std::erase_if(refused_, [&](const Finding& earlier) {
    return std::find(tasks_.begin(), undone, Task{Duty::kRetry, earlier.task.file}) != undone;
  });
  for (Finding& finding : findings) {
    if (finding.task.duty == Duty::kRetry) finding.task.duty = Duty::kReacquire;
    const bool late = finding.task.duty == Duty::kReacquire && finding.surprise == Surprise::kRefused;
    (late ? refused_ : settled_).push_back(std::move(finding));
  }
  if (undone == tasks_.end() && refused_.empty()) return answer();

  Actions actions;
  if (undone != tasks_.end()) {
    actions = start({undone, tasks_.end()}, now);
  } else {
    retry_at_ = now + retry_pause_;
    retry_pause_ = std::min(2 * retry_pause_, kLongestRetryPause);
  }
  if (damned && !std::exchange(alarm_raised_, true)) {
    actions.emplace_back(Send{kRoot, Alarm{*heading_, settled_.back()}});
  }
  return actions;
}

Actions Participant::tick(Instant now) {
  if (now < retry_at_) return {};
  std::vector<Task> tasks;
  for (const Finding& finding : refused_) tasks.push_back({Duty::kRetry, finding.task.file});
  return start(std::move(tasks), now);
}

Actions Participant::receive(const Inquiry& inquiry, const std::string& current_call, Instant now) {
  if (!heading_ || inquiry.heading != *heading_) return drop();
  if (!owes_answer_) return {};
  const bool only_retrying = retry_at_ != kNever || (!tasks_.empty() && tasks_.front().duty == Duty::kRetry);
  if (!refused_.empty() && only_retrying && now - started_at_ < kPatienceWithRetry) return answer();
  owes_answer_ = false;
  retry_at_ = kNever;
  return {Send{kRoot, Excuse{*heading_, current_call}}};
}

Actions Participant::answer() {
  if (!heading_) return {};
  owes_answer_ = false;
  retry_at_ = kNever;
  std::vector<Finding> findings = std::exchange(settled_, {});
  findings.insert(findings.end(), refused_.begin(), refused_.end());
  refused_.clear();
  return {Send{kRoot, Findings{*heading_, std::move(findings), transcript_}}};
}

Actions Participant::receive(const Ruling& ruling, Instant now) {
  if (!in_flight(ruling.heading)) return drop();
  heading_.reset();
  owes_answer_ = false;
  retry_at_ = kNever;
  if (schedule_) schedule_->complete(!ruling.cause, now);
  if (ruling.cause) {
    halt();
    return {};
  }
  ++next_generation_;
  Actions actions;
  if (!closings_.empty()) actions.emplace_back(Perform{0, std::exchange(closings_, {}), {}});
  if (!std::exchange(proved_, true)) {
    if (charter_.renews()) schedule_.emplace(charter_.policy, charter_.timeout, now);
    actions.emplace_back(Proved{});
  }
  return actions;
}

void Participant::halt() {
  if (heading_ && schedule_) schedule_->abandon();
  halted_ = true;
  heading_.reset();
  owes_answer_ = false;
  retry_at_ = kNever;
}

Instant Participant::expected_at() const { return schedule_ && !halted_ ? schedule_->due_at() : kNever; }

std::optional<RenewalMetrics> Participant::metrics() const {
  if (!schedule_) return std::nullopt;
  return schedule_->metrics();
}

bool Participant::in_flight(const Heading& heading) const {
  return heading_ && heading.epoch == heading_->epoch && heading.generation == heading_->generation &&
         heading.token == heading_->token;
}

Actions Participant::drop() {
  if (!halted_) ++dropped_;
  return {};
}

}  // namespace mpid
