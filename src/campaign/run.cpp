#include "campaign/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace mpid::campaign {
namespace {

constexpr Seconds kSizeCheckPeriod{0.25};
/// A batch system signals every process of a job, in no particular order, but within this time.
constexpr Seconds kLongestSignalLag{1};
/// After this time, a brief control needs the solver only until it has written an output.
constexpr Seconds kBriefControl{1};
/// The kernel counts CPU time in steps of 10 ms.
constexpr Seconds kShortestCpuCheckPeriod{0.02};
constexpr std::size_t kMostDeathsOfControl = 32;

Error not_started(const ProcessExit& exit, const CampaignSettings& settings) {
  const std::string cause = errno_text(exit.code);
  Error error{.category = Category::kTarget, .error_number = exit.code};
  if (exit.failed_call == "exec") {
    error.detail = fmt::format("cannot run the target {}: {}{}", settings.target.front(), cause,
                               exit.code == ENOMEM && settings.memory_limit ? "; raise --memory-limit" : "");
  } else if (exit.failed_call == "chdir") {
    error.detail = fmt::format("cannot run the target in {}: {}", settings.working_directory, cause);
  } else {
    error.category = Category::kIoError;
    error.detail = fmt::format("cannot start a run: {}: {}", exit.failed_call, cause);
  }
  return error;
}

}  // namespace

Error local_disk_error(const IoError& error) {
  return {.error_number = error.number,
          .detail = fmt::format("a worker's folder under $TMPDIR failed: {}", error.text())};
}

RunActions Run::handle(RunEvent event, Now now) {
  RunActions out;
  std::visit(
      Overloaded{
          [&](Tick) { tick(now.running, out); },
          [&](WindDown) {
            cut_short_ = true;
            if (state_ == State::kRunning) return kill(out);
            if (state_ == State::kNew || state_ == State::kAwaitingStop) give_back(std::nullopt, out);
          },
          [&](Launched) {
            launched_at_ = now.running;
            enter(State::kRunning, now.running + settings_.run_timeout);
            next_size_check_ = now.running + kSizeCheckPeriod;
            if (cap_ && attempt_ == Attempt::kFirst) next_cpu_check_ = now.running + cap_->cpu_time;
          },
          [&](CpuUsed used) { check_cap(used.time, now.running, out); },
          [&](ProcessExit& exit) { exited(std::move(exit), now.running, out); },
          [&](OutputListing& listing) {
            if (state_ != State::kRunning) return collect(listing, out);
            watch(listing ? *listing : std::vector<OutputEntry>(), now.running, out);
          },
          [&](OutputsRead& contents) { take_outputs(std::move(contents), out); },
          [&](IoError& error) { out.emplace_back(RunResult{local_disk_error(error)}); },
          [](const auto& /*of a replay*/) { ensure(false, "a run gets only the answers to its actions"); },
      },
      event);
  return out;
}

void Run::enter(State state, Instant deadline) {
  state_ = state;
  deadline_ = deadline;
  next_size_check_ = next_cpu_check_ = kNever;
}

void Run::tick(Instant now, RunActions& out) {
  if (state_ == State::kNew) {
    if (report_.control) out.emplace_back(ClearControlMap{});
    return launch(Attempt::kFirst, out);
  }
  if (now < next_tick()) return;
  if (state_ == State::kAwaitingStop) return judge_exit(out);
  end_.timed_out = now >= deadline_;
  if (end_.timed_out) return kill(out);
  if (now >= next_size_check_) return void(out.emplace_back(ListOutputs{}));
  out.emplace_back(MeasureCpu{});
}

void Run::launch(Attempt attempt, RunActions& out) {
  attempt_ = attempt;
  end_ = {};
  out.emplace_back(LaunchTarget{input_, solver_for(attempt)});
}

// With the worker's map the solver would skip what it has tried before, which a control and a repeat must try
// again.
Solver Run::solver_for(Attempt attempt) const {
  if (attempt == Attempt::kWithoutSolver) return Solver::kOff;
  if (report_.control) return Solver::kWithControlMap;
  return attempt == Attempt::kRepeat ? Solver::kWithoutMap : Solver::kWithMap;
}

// SymCC has one thread, so it cannot use up what is left of its cap any sooner than the clock does.
void Run::check_cap(Seconds used, Instant now, RunActions& out) {
  const Cap& cap = cap_.value();
  report_.capped = used >= cap.cpu_time && !cap.awaits_output;
  if (report_.capped) return kill(out);
  next_cpu_check_ = now + std::max(cap.cpu_time - used, kShortestCpuCheckPeriod);
}

void Run::kill(RunActions& out) {
  enter(State::kKilled);
  out.emplace_back(KillTarget{});
}

void Run::watch(const std::vector<OutputEntry>& entries, Instant now, RunActions& out) {
  next_size_check_ = now + kSizeCheckPeriod;
  if (std::string limit = broken_limit(entries, settings_); !limit.empty()) {
    set_aside_for_ = std::move(limit);
    return kill(out);
  }
  if (cap_ && cap_->awaits_output) cap_->awaits_output = !select_outputs(entries, settings_).wrote;
  end_.timed_out = brief_ && attempt_ != Attempt::kWithoutSolver && now >= launched_at_ + kBriefControl &&
                   select_outputs(entries, settings_).wrote;
  if (end_.timed_out) kill(out);
}

void Run::exited(ProcessExit exit, Instant now, RunActions& out) {
  ensure(state_ == State::kRunning || state_ == State::kKilled, "a target exits once for each launch");
  end_.timed_out = end_.timed_out && exit.stopped;
  if (attempt_ == Attempt::kFirst) report_.capped = report_.capped && exit.stopped;
  end_.exit = std::move(exit);
  timed_out_ = timed_out_ || end_.timed_out;
  time_used_ += now - launched_at_;
  if (end_.exit.kind == ProcessExit::Kind::kNotStarted) {
    Error error = not_started(end_.exit, settings_);
    if (error.category == Category::kTarget) return give_back(std::move(error), out);
    out.emplace_back(RunResult{std::move(error)});
  } else if (cut_short_) {
    give_back(std::nullopt, out);
  } else if (end_.may_be_ended_from_outside() || end_.exit.kind == ProcessExit::Kind::kLost) {
    // If a stop follows, the target has not crashed, and has not finished either.
    enter(State::kAwaitingStop, now + kLongestSignalLag);
  } else {
    judge_exit(out);
  }
}

void Run::judge_exit(RunActions& out) {
  enter(State::kCollecting);
  if (end_.exit.kind == ProcessExit::Kind::kLost) {
    out.emplace_back(RunResult{Error{.detail = "the keeper process of a worker was killed"}});
  } else if (attempt_ == Attempt::kWithoutSolver) {
    judge_replay(out);
  } else {
    out.emplace_back(ListOutputs{});
  }
}

void Run::collect(const OutputListing& listing, RunActions& out) {
  ensure(state_ == State::kCollecting, "a listing comes only when it was asked for");
  if (!listing && is_disk_fault(listing.error()))
    return void(out.emplace_back(RunResult{local_disk_error(listing.error())}));
  outputs_ = listing ? select_outputs(*listing, settings_) : RunOutputs{};
  if (!listing) outputs_.reject("its run removed or replaced the output folder");
  if (report_.control) outputs_.usable.clear();
  // The space that a result over the limit takes is freed at once, or the disk might count as full.
  if (listing && !broken_limit(*listing, settings_).empty()) return take_outputs({}, out);
  out.emplace_back(ReadOutputs{outputs_});
}

void Run::take_outputs(OutputsRead contents, RunActions& out) {
  ensure(contents.size() == outputs_.usable.size(), "each usable output is read");
  std::set<Digest> of_first_attempt;
  for (const Input& output : report_.outputs) of_first_attempt.insert(output.hash);
  for (std::size_t index = 0; index < contents.size(); ++index) {
    if (contents[index]) {
      Input output = Input::of(std::move(*contents[index]));
      if (!of_first_attempt.contains(output.hash)) report_.outputs.push_back(std::move(output));
    } else if (is_disk_fault(contents[index].error())) {
      return void(out.emplace_back(RunResult{local_disk_error(contents[index].error())}));
    } else {
      outputs_.reject(
          fmt::format("its run left {}, which cannot be read", one_line(outputs_.usable[index].path)));
    }
  }
  wrote_ = wrote_ || outputs_.wrote;
  if (set_aside_for_.empty()) set_aside_for_ = outputs_.set_aside_for;
  // The map would keep the solver from ever finding a dropped output again. A kill may have torn the last
  // output, or the map itself. But a capped input runs again with an empty map, and until then the map spares
  // other runs its slow branch.
  const bool killed = (end_.exit.stopped && !report_.capped) || end_.signal() == SIGKILL;
  const bool had_map = attempt_ == Attempt::kFirst && !report_.control;
  if (outputs_.dropped || (killed && had_map)) out.emplace_back(ResetSolver{});

  engine_deaths_ += end_.died() ? 1 : 0;
  attempt_ == Attempt::kFirst ? judge_first_attempt(out) : judge_repeat(out);
}

void Run::judge_first_attempt(RunActions& out) {
  first_end_ = end_;
  if (!wrote_ && end_.failed_to_load())
    return give_back(Error{.category = Category::kTarget, .detail = explain_no_output(end_, settings_)}, out);
  if (end_.died() || end_.timed_out || was_crash_) return launch(Attempt::kWithoutSolver, out);
  finish_exited(out);
}

void Run::judge_replay(RunActions& out) {
  if (end_.died()) return finish(FindingKind::kCrash, out);
  if (end_.timed_out) return finish(FindingKind::kHang, out);
  if (first_end_.timed_out) return finish(FindingKind::kSlowSolve, out);
  if (!first_end_.died()) return finish_exited(out);
  if (report_.control && wrote_) return finish(FindingKind::kEngineCrash, out);
  launch(Attempt::kRepeat, out);
}

// A branch that kills the engine on every host may come before a control's first output. The solver notes a
// branch in its map before it tries it, so the control goes on with its own map, within the time that three
// launches may take.
void Run::judge_repeat(RunActions& out) {
  if (report_.control && end_.died() && !wrote_ && engine_deaths_ < kMostDeathsOfControl &&
      time_used_ <= 2 * settings_.run_timeout)
    return launch(Attempt::kRepeat, out);
  finish(end_.died() ? FindingKind::kEngineCrash : FindingKind::kNotRepeated, out);
}

void Run::finish_exited(RunActions& out) {
  finish(
      first_end_.cramped(settings_) && !report_.capped ? std::optional(FindingKind::kCramped) : std::nullopt,
      out);
}

void Run::finish(std::optional<FindingKind> kind, RunActions& out) {
  const bool confirmed = kind == FindingKind::kCrash || kind == FindingKind::kHang;
  if (!confirmed && !set_aside_for_.empty()) {
    report_.symptom = {.kind = FindingKind::kSetAside, .cause = set_aside_for_, .input_bytes = input_.size()};
  } else if (kind) {
    report_.symptom = symptom_of(*kind, confirmed ? end_ : first_end_, input_, settings_);
  }
  if (report_.symptom) report_.symptom->timed_out = timed_out_;
  if (!wrote_) {
    report_.reason = explain_no_output(first_end_, settings_);
  } else if (confirmed || kind == FindingKind::kEngineCrash || !set_aside_for_.empty()) {
    report_.evidence = TargetEvidence::kWrote;
    report_.reason = report_.symptom.value().cause;
  } else {
    report_.evidence = report_.capped ? TargetEvidence::kWrote : TargetEvidence::kWorks;
  }
  out.emplace_back(RunResult{std::move(report_)});
}

void Run::give_back(std::optional<Error> fault, RunActions& out) const {
  out.emplace_back(RunResult{Returned{report_.input, report_.control, std::move(fault)}});
}

}  // namespace mpid::campaign
