#include "campaign/run.hpp"

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace mpid::campaign {
namespace {

constexpr Seconds kSizeCheckPeriod{0.25};
/// A batch system signals every process of a job, in no particular order, but within this time.
constexpr Seconds kLongestSignalLag{1};

Error not_started(const ProcessExit& exit, const CampaignSettings& settings) {
  const std::string cause = errno_text(exit.code);
  Error error{.category = Category::kTarget, .error_number = exit.code};
  if (exit.failed_call == "exec") {
    error.detail = fmt::format("cannot run the target {}: {}", settings.target.front(), cause);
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
  std::visit(Overloaded{
                 [&](Tick) { tick(now.running, out); },
                 [&](WindDown) {
                   if (state_ == State::kRunning) return cut_short_ = true, kill(out);
                   if (state_ == State::kNew || state_ == State::kAwaitingStop) {
                     out.emplace_back(RunResult{Returned{report_.input.hash}});
                   }
                 },
                 [&](Launched) {
                   enter(State::kRunning, now.running + settings_.run_timeout);
                   next_size_check_ = now.running + kSizeCheckPeriod;
                 },
                 [&](ProcessExit& exit) { exited(std::move(exit), now.running, out); },
                 [&](const OutputListing& listing) { listed(listing, now.running, out); },
                 [&](OutputsRead& contents) { judge_outputs(std::move(contents), out); },
                 [&](const IoError& error) { out.emplace_back(RunResult{local_disk_error(error)}); },
             },
             event);
  return out;
}

void Run::enter(State state, Instant deadline) {
  state_ = state;
  deadline_ = deadline;
  next_size_check_ = kNever;
}

void Run::tick(Instant now, RunActions& out) {
  if (state_ == State::kNew) return launch(true, out);
  if (now < next_tick()) return;
  if (state_ == State::kAwaitingStop) return judge_exit(out);
  timed_out_ = now >= deadline_;
  if (timed_out_) return kill(out);
  out.emplace_back(ListOutputs{});
}

void Run::launch(bool symbolic, RunActions& out) {
  symbolic_ = symbolic;
  timed_out_ = false;
  out.emplace_back(LaunchTarget{report_.input.content, symbolic});
}

void Run::kill(RunActions& out) {
  enter(State::kKilled);
  out.emplace_back(KillTarget{});
}

void Run::exited(ProcessExit exit, Instant now, RunActions& out) {
  ensure(state_ == State::kRunning || state_ == State::kKilled, "a target exits once for each launch");
  exit_ = std::move(exit);
  timed_out_ = timed_out_ && exit_.stopped;
  const bool ended_from_outside =
      died() && (exit_.code == SIGTERM || exit_.code == SIGINT || exit_.code == SIGKILL);
  if (exit_.kind == ProcessExit::Kind::kNotStarted) {
    out.emplace_back(RunResult{not_started(exit_, settings_)});
  } else if (cut_short_) {
    out.emplace_back(RunResult{Returned{report_.input.hash}});
  } else if (ended_from_outside || exit_.interrupted || exit_.kind == ProcessExit::Kind::kLost) {
    // If a stop follows, the target has not crashed, and has not finished either.
    enter(State::kAwaitingStop, now + kLongestSignalLag);
  } else {
    judge_exit(out);
  }
}

void Run::judge_exit(RunActions& out) {
  enter(State::kCollecting);
  if (exit_.kind == ProcessExit::Kind::kLost) {
    out.emplace_back(RunResult{Error{.detail = "the keeper process of a worker was killed"}});
  } else if (symbolic_) {
    out.emplace_back(ListOutputs{});
  } else {
    if (report_.end == RunEnd::kExited) report_.end = RunEnd::kEngineCrash;
    if (timed_out_) report_.end = RunEnd::kHang;
    if (died()) report_.end = RunEnd::kCrash;
    finish(out);
  }
}

void Run::listed(const OutputListing& listing, Instant now, RunActions& out) {
  if (state_ == State::kRunning) {
    next_size_check_ = now + kSizeCheckPeriod;
    if (listing) broken_limit_ = broken_limit(*listing, settings_);
    if (!broken_limit_.empty()) kill(out);
    return;
  }
  ensure(state_ == State::kCollecting, "a listing comes only when it was asked for");
  if (listing) {
    outputs_ = select_outputs(*listing, settings_, exit_.kind == ProcessExit::Kind::kSignalled);
  } else if (is_disk_fault(listing.error())) {
    return void(out.emplace_back(RunResult{local_disk_error(listing.error())}));
  } else {
    outputs_.reject("its run removed or replaced the output folder");
  }
  // The space that a result over the limit takes is freed at once, or the disk might count as full.
  if (listing && !broken_limit(*listing, settings_).empty()) return judge_outputs({}, out);
  out.emplace_back(ReadOutputs{outputs_});
}

void Run::judge_outputs(OutputsRead contents, RunActions& out) {
  ensure(contents.size() == outputs_.usable.size(), "each usable output is read");
  for (std::size_t index = 0; index < contents.size(); ++index) {
    if (contents[index]) {
      report_.outputs.push_back(Input::of(std::move(*contents[index])));
    } else if (is_disk_fault(contents[index].error())) {
      return void(out.emplace_back(RunResult{local_disk_error(contents[index].error())}));
    } else {
      outputs_.reject(
          fmt::format("its run left {}, which cannot be read", one_line(outputs_.usable[index].path)));
    }
  }
  const SilentRun silent{.file_mode = takes_file(settings_.target),
                         .timed_out = timed_out_,
                         .signal = died() ? exit_.code : 0,
                         .status = exit_.kind == ProcessExit::Kind::kExited ? exit_.code : 0,
                         .error_head = exit_.error_head,
                         .error_tail = exit_.error_tail};
  if (!outputs_.wrote && failed_to_load(silent)) {
    return void(out.emplace_back(
        RunResult{Error{.category = Category::kTarget, .detail = explain_no_output(silent)}}));
  }
  // The map would keep the solver from ever finding a dropped output again. A kill may also have torn the
  // map.
  if (outputs_.dropped || exit_.stopped) out.emplace_back(ResetSolver{});

  if (!broken_limit_.empty()) outputs_.set_aside_for = broken_limit_;
  if (!outputs_.set_aside_for.empty()) report_.end = RunEnd::kSetAside;
  if (timed_out_) report_.end = RunEnd::kHang;
  report_.wrote = outputs_.wrote;
  report_.reason = outputs_.wrote ? outputs_.set_aside_for : explain_no_output(silent);
  died() ? launch(false, out) : finish(out);
}

void Run::finish(RunActions& out) {
  if (bucket_for(report_.end) == Bucket::kCorpus) report_.input.content.clear();
  out.emplace_back(RunResult{std::move(report_)});
}

}  // namespace mpid::campaign
