#include "node/campaign_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"

namespace mpid {
namespace {

using campaign::RunEnd;

/// How often a running target's worker looks for a stop, and at the size of the output folder.
constexpr Seconds kStopCheck{0.02};
constexpr Seconds kOutputCheck{0.25};
/// A wait that overruns by this much means that the job was suspended.
constexpr Seconds kShortestSuspension{1};

Instant runner_now() { return std::chrono::steady_clock::now(); }

Error local_disk_error(const IoError& error) {
  return {.error_number = error.number,
          .detail = fmt::format("a worker's folder under $TMPDIR failed: {}", error.text())};
}

Error not_started(const Outcome& outcome, const CampaignSettings& settings) {
  const std::string cause = errno_text(outcome.code);
  Error error{.category = Category::kTarget, .error_number = outcome.code};
  if (outcome.failed_call == "exec") {
    error.detail = fmt::format("cannot run the target {}: {}", settings.target.front(), cause);
  } else if (outcome.failed_call == "chdir") {
    error.detail = fmt::format("cannot run the target in {}: {}", settings.working_directory, cause);
  } else {
    error.category = Category::kIoError;
    error.detail = fmt::format("cannot start a run: {}: {}", outcome.failed_call, cause);
  }
  return error;
}

}  // namespace

Result<std::unique_ptr<CampaignRunner>, Error> CampaignRunner::start(const CampaignSettings& settings,
                                                                     const std::atomic<bool>& stopping) {
  auto workspace =
      Workspace::create({settings.input_max_bytes, settings.result_max_bytes, settings.result_max_objects});
  if (!workspace) return local_disk_error(workspace.error());
  auto supervisor = Supervisor::start(Isolation::kIsolated, workspace->path());
  if (!supervisor) {
    return Error{.error_number = supervisor.error(),
                 .detail = fmt::format("cannot start a keeper process: {}", errno_text(supervisor.error()))};
  }
  return std::unique_ptr<CampaignRunner>(
      new CampaignRunner(settings, stopping, std::move(*workspace), std::move(*supervisor)));
}

CampaignRunner::CampaignRunner(const CampaignSettings& settings, const std::atomic<bool>& stopping,
                               Workspace workspace, std::unique_ptr<Supervisor> supervisor)
    : settings_(settings),
      stopping_(stopping),
      file_mode_(campaign::takes_file(settings.target)),
      workspace_(std::move(workspace)),
      supervisor_(std::move(supervisor)) {}

Result<campaign::Message, Error> CampaignRunner::run(campaign::Input input) {
  const campaign::Message returned = campaign::Returned{input.hash};
  const auto execution = execute(input, false);
  if (!execution) return execution.error();
  if (execution->cut_short) return returned;

  auto harvest = workspace_.harvest(execution->outcome.end == Outcome::End::kSignalled);
  if (!harvest) return local_disk_error(harvest.error());
  const campaign::SilentRun silent = as_silent(*execution);
  if (!harvest->wrote && failed_to_load(silent)) {
    return Error{.category = Category::kTarget, .detail = explain(silent)};
  }
  if (execution->excess) harvest->objection = *execution->excess;
  // The map would keep the solver from ever finding a lost output again. A kill may also have torn the map.
  if (harvest->dropped || execution->outcome.stopped) workspace_.reset_solver_map();

  campaign::Report report{.end = harvest->objection.empty() ? RunEnd::kExited : RunEnd::kSetAside,
                          .outputs = std::move(harvest->outputs),
                          .wrote = harvest->wrote,
                          .remark = harvest->wrote ? harvest->objection : explain(silent)};
  if (execution->timed_out) report.end = RunEnd::kHang;
  if (execution->died()) {
    const auto replay = execute(input, true);
    if (!replay) return replay.error();
    if (replay->cut_short) return returned;
    if (report.end == RunEnd::kExited) report.end = RunEnd::kEngineCrash;
    if (replay->timed_out) report.end = RunEnd::kHang;
    if (replay->died()) report.end = RunEnd::kCrash;
  }
  if (shelf_for(report.end) == campaign::Shelf::kCorpus) input.content.clear();
  report.input = std::move(input);
  return campaign::Message{std::move(report)};
}

Result<CampaignRunner::Execution, Error> CampaignRunner::execute(const campaign::Input& input,
                                                                 bool concrete) {
  if (stopping_) return Execution{.outcome = {}, .cut_short = true};
  if (const auto prepared = workspace_.prepare(input.content); !prepared) {
    return local_disk_error(prepared.error());
  }
  const campaign::RunPaths paths{
      .outputs = workspace_.outputs_path(),
      .input_file = file_mode_ ? workspace_.input_path() : "",
      .solver_map = settings_.solver_map && !concrete ? workspace_.solver_map_path() : ""};
  supervisor_->launch({.arguments = campaign::with_input(settings_.target, workspace_.input_path()),
                       .environment = campaign::run_environment(environment_, paths, concrete),
                       .directory = settings_.working_directory,
                       .input = file_mode_ ? "/dev/null" : workspace_.input_path(),
                       .memory_limit = settings_.memory_limit});
  Execution execution = follow();
  if (execution.outcome.end == Outcome::End::kNotStarted) return not_started(execution.outcome, settings_);
  execution.cut_short = execution.cut_short || stop_follows(execution.outcome);
  if (execution.outcome.end == Outcome::End::kLost && !execution.cut_short) {
    return Error{.detail = "the keeper process of a worker was killed"};
  }
  return execution;
}

CampaignRunner::Execution CampaignRunner::follow() const {
  Instant awake_at = runner_now();
  Instant deadline = awake_at + settings_.run_timeout;
  Instant next_check = awake_at + kOutputCheck;
  Execution execution;
  while (!execution.excess && !execution.timed_out && !execution.cut_short) {
    if (auto outcome = supervisor_->wait(std::min(kStopCheck, deadline - runner_now()))) {
      return {std::move(*outcome)};
    }
    execution.cut_short = stopping_;
    const Instant now = runner_now();
    if (now - awake_at > kShortestSuspension) deadline += now - awake_at;
    awake_at = now;
    execution.timed_out = now >= deadline;
    if (now < next_check) continue;
    execution.excess = workspace_.excess();
    next_check = runner_now() + kOutputCheck;
    // A slow look at the folder is no suspension, or it could put the deadline off for ever.
    awake_at = runner_now();
  }
  supervisor_->stop();
  // SIGKILL cannot end a process that is stuck in the kernel. The job's own stop has a bound for that.
  std::optional<Outcome> outcome;
  while (!outcome) outcome = supervisor_->wait(kOutputCheck);
  execution.outcome = std::move(*outcome);
  execution.timed_out = execution.timed_out && execution.outcome.stopped;
  return execution;
}

/// A batch system signals every process of a job, in no particular order. A target that was ended that way
/// has not crashed, and has not finished either.
bool CampaignRunner::stop_follows(const Outcome& outcome) const {
  constexpr Seconds kLongestLag{1};
  const bool ended_from_outside =
      outcome.end == Outcome::End::kSignalled && !outcome.stopped &&
      (outcome.code == SIGTERM || outcome.code == SIGINT || outcome.code == SIGKILL);
  if (!ended_from_outside && !outcome.interrupted && outcome.end != Outcome::End::kLost) return false;
  for (const Instant until = runner_now() + kLongestLag; !stopping_ && runner_now() < until;) {
    std::this_thread::sleep_for(kStopCheck);
  }
  return stopping_;
}

campaign::SilentRun CampaignRunner::as_silent(const Execution& execution) const {
  const Outcome& outcome = execution.outcome;
  return {.file_mode = file_mode_,
          .timed_out = execution.timed_out,
          .signal = execution.died() ? outcome.code : 0,
          .status = outcome.end == Outcome::End::kExited ? outcome.code : 0,
          .error_head = outcome.error_head,
          .error_tail = outcome.error_tail};
}

}  // namespace mpid
