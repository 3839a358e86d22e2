#include "campaign/vetting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace mpid::campaign {
namespace {

/// A control is due once a worker holds this many runs, or has held one for this long.
constexpr std::size_t kRunsBeforeControl = 128;
constexpr Seconds kLongestHold{30};
constexpr Seconds kLongestHoldOfFinding{2};

/// A worker that holds this many gets no more inputs. Runs that wrote outputs make more of their kind, so the
/// queue would never empty.
constexpr std::size_t kMostHeldRuns = 4096;
constexpr std::size_t kMostHeldFindings = 128;
constexpr std::size_t kMostHeldWriters = 8;

constexpr std::size_t kMostUnprovenReported = 16;
/// A wrong target is reported in the verdict only once no run is left to try, which may take long.
constexpr std::uint64_t kSilentRunsBeforeWarning = 100;

}  // namespace

Vetting::Vetting(const MasterConfig& config) : config_(config) {
  for (const Rank worker : config.workers) workers_[worker] = {};
}

bool Vetting::Standing::may_hold_engine_crash() const {
  return held_findings > 0 && std::ranges::any_of(held, [](const FinishedRun& run) {
           return run.symptom &&
                  (run.symptom->is_engine_crash() || run.symptom->kind == FindingKind::kSetAside);
         });
}

void Vetting::remember(const Digest& control) {
  std::erase(controls_, control);
  controls_.push_front(control);
  controls_.resize(std::min(controls_.size(), kControlsTried));
  candidates_.clear();
}

void Vetting::learn(const Controls& controls) {
  health_.engine_signals.add(controls.engine_signals);
  if (controls.kind == Controls::Kind::kCandidate) {
    if (!all_retired()) candidates_.assign(controls.inputs.begin(), controls.inputs.end());
    return;
  }
  const bool lenient = controls.kind == Controls::Kind::kLenient;
  if (lenient && !controls_.empty()) return;
  if (std::exchange(lenient_, lenient)) controls_.clear();
  for (const Digest& control : controls.inputs) remember(control);
}

bool Vetting::weigh(const RunReport& report) {
  if (report.evidence == TargetEvidence::kWorks) {
    learn({Controls::Kind::kProven, {report.input}});
    health_.works_on = report.input;
    return true;
  }
  if (report.evidence == TargetEvidence::kWrote) health_.writes_on = report.input;
  if (health_.reason.empty()) health_.reason = report.reason;
  return lenient_ && report.evidence == TargetEvidence::kWrote;
}

std::vector<FinishedRun> Vetting::release(Standing& worker) {
  worker.held_findings = worker.held_writers = 0;
  worker.control_at = kNever;
  worker.failed_controls.clear();
  return std::exchange(worker.held, {});
}

Vetting::Ruling Vetting::vouch(Standing& worker) {
  for (const FinishedRun& run : worker.held) {
    if (run.symptom && run.symptom->is_engine_crash()) health_.engine_signals.add(run.symptom->signal);
  }
  return {.fair = release(worker)};
}

// A branch may kill the engine on every host. A worker's map hides it once that has happened, so a control
// may die where it has worked before. But then the signal is known, from the worker on which it worked. And
// runs whose engine has not died only need a control to show that the engine writes.
bool Vetting::excuses(const Standing& worker, const RunReport& control) const {
  if (worker.control_is_candidate || control.evidence != TargetEvidence::kWrote) return false;
  return control.symptom && control.symptom->is_engine_crash() &&
         (!worker.may_hold_engine_crash() || health_.engine_signals.has(control.symptom->signal));
}

Vetting::Ruling Vetting::ran(Rank rank, FinishedRun run, const RunReport& report, Instant now, Actions& out) {
  Standing& worker = workers_.at(rank);
  if (worker.retired) return {.unfair = {run.queued}};
  const bool vouches = weigh(report);
  // How a capped run would have ended is unknown. But it uses nothing up, since its input runs again.
  if (!vouches && report.capped && report.evidence == TargetEvidence::kWrote && !report.symptom)
    return {.fair = {std::move(run)}};
  worker.held.push_back(std::move(run));
  if (vouches) return vouch(worker);

  // Under a small limit on memory every dead end is cramped.
  const bool finding = report.symptom && report.symptom->kind != FindingKind::kCramped;
  worker.held_findings += finding ? 1 : 0;
  worker.held_writers += report.evidence == TargetEvidence::kWrote ? 1 : 0;
  worker.control_at = std::min(worker.control_at, now + (finding ? kLongestHoldOfFinding : kLongestHold));
  if (!health_.works_on && !health_.writes_on && ++silent_runs_ == kSilentRunsBeforeWarning) {
    out.emplace_back(
        LogLine{LogLevel::kWarn, fmt::format("{} runs have yielded no output on {}, and stay queued: {}",
                                             silent_runs_, config_.host, health_.reason)});
  }
  return {};
}

Vetting::Ruling Vetting::control_ran(Rank rank, const RunReport& report, Actions& out) {
  Standing& worker = workers_.at(rank);
  worker.control.reset();
  // An engine crash has come in since a brief control was sent, so another control must follow.
  if (worker.retired || (worker.control_is_brief && worker.may_hold_engine_crash())) return {};
  if (weigh(report) || excuses(worker, report)) return vouch(worker);
  // A run that has come in since the control was sent may have vouched for all that was held.
  if (worker.control_is_candidate || worker.held.empty()) return {};
  worker.failed_controls.push_back(report.input);
  if (worker.failed_controls.size() < kControlsTried) return {};
  const char* const what = report.symptom ? "the target fails on inputs that it has handled before"
                                          : "the changed target yielded no output";
  return retire(rank, {.category = Category::kTarget, .detail = fmt::format("{}: {}", what, report.reason)},
                out);
}

Vetting::Ruling Vetting::retire(Rank rank, Error fault, Actions& out) {
  Standing& worker = workers_.at(rank);
  if (std::exchange(worker.retired, true)) return {};
  ++retired_;
  fault.rank = rank;
  fault.host = config_.host;
  fault.detail = one_line(fault.detail);
  out.emplace_back(LogLine{retired_ == 1 ? LogLevel::kWarn : LogLevel::kDebug,
                           fmt::format("worker {} on {} is retired, and its inputs stay queued: {}", rank,
                                       config_.host, fault.detail)});
  if (all_retired()) {
    candidates_.clear();
    health_.unfit = std::move(fault);
  }
  Ruling ruling;
  for (const FinishedRun& run : release(worker)) ruling.unfair.push_back(run.queued);
  return ruling;
}

bool Vetting::full(const Standing& worker) {
  return worker.held.size() >= kMostHeldRuns || worker.held_findings >= kMostHeldFindings ||
         worker.held_writers >= kMostHeldWriters;
}

bool Vetting::takes_inputs(Rank rank) const {
  const Standing& worker = workers_.at(rank);
  return !worker.retired && !worker.stopping && worker.failed_controls.empty() && !full(worker);
}

std::optional<Digest> Vetting::take_control(Rank rank, bool has_other_work, Instant now) {
  Standing& worker = workers_.at(rank);
  if (worker.retired || worker.stopping || worker.control) return std::nullopt;
  worker.control_is_candidate = !candidates_.empty();
  worker.control_is_brief = !worker.control_is_candidate && !lenient_ && !worker.may_hold_engine_crash();
  if (worker.control_is_candidate) {
    worker.control = candidates_.front();
    candidates_.pop_front();
  } else if (!controls_.empty() && !worker.held.empty() &&
             (!has_other_work || !takes_inputs(rank) || now >= worker.control_at ||
              worker.held.size() >= kRunsBeforeControl)) {
    worker.control = std::ranges::min(
        controls_, {}, [&](const Digest& each) { return std::ranges::count(worker.failed_controls, each); });
  }
  return worker.control;
}

void Vetting::lose_control(Rank rank) {
  std::erase(controls_, std::exchange(workers_.at(rank).control, std::nullopt).value());
  if (controls_.empty())
    health_.reason = "the inputs on which it has worked cannot be read, and the others may be dead ends";
}

bool Vetting::control_under_way(Rank rank, const Digest& input) const {
  const auto found = workers_.find(rank);
  return found != workers_.end() && found->second.control == input;
}

Instant Vetting::next_control() const {
  Instant next = kNever;
  for (const auto& [rank, worker] : workers_) {
    if (!controls_.empty() && !worker.control && !worker.stopping) next = std::min(next, worker.control_at);
  }
  return next;
}

void Vetting::report_held_findings(Actions& out) const {
  std::size_t count = 0;
  std::string example;
  for (const auto& [rank, worker] : workers_) {
    for (const FinishedRun& run : worker.held) {
      if (run.record().end == RunEnd::kExited) continue;
      if (count++ == 0) example = fmt::format("{}: {}", run.queued.input.hex(), run.symptom.value().cause);
    }
  }
  if (count == 0) return;
  out.emplace_back(
      LogLine{LogLevel::kWarn,
              fmt::format("the stop came before the target was shown to work on {}, so {} unconfirmed "
                          "finding{} queued for the next start; one is input {}",
                          config_.host, count, count == 1 ? " stays" : "s stay", example)});
}

bool Vetting::settled() const {
  return candidates_.empty() && std::ranges::none_of(workers_, [&](const auto& entry) {
           return entry.second.control || (!controls_.empty() && !entry.second.held.empty());
         });
}

bool Vetting::holds_unproven_runs() const {
  return controls_.empty() &&
         std::ranges::any_of(workers_, [](const auto& entry) { return !entry.second.held.empty(); });
}

TargetHealth Vetting::health() const {
  TargetHealth health = health_;
  if (!holds_unproven_runs()) return health.reason.clear(), health;
  if (health.writes_on) health.unproven.push_back(*health.writes_on);
  for (const auto& [rank, worker] : workers_) {
    for (const FinishedRun& run : worker.held) {
      if (health.unproven.size() == kMostUnprovenReported) return health;
      if (run.queued.input != health.writes_on) health.unproven.push_back(run.queued.input);
    }
  }
  return health;
}

bool Vetting::differs_from(const TargetHealth& reported) const {
  return reported.works_on.has_value() != health_.works_on.has_value() ||
         reported.unfit.has_value() != health_.unfit.has_value() ||
         reported.unproven.empty() == holds_unproven_runs();
}

}  // namespace mpid::campaign
