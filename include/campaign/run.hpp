// A worker's core for one input: it has the target run under its limits, and judges how the run ended.
//
// A target that dies of a signal is run once more without symbolic input, to tell a crash of the program from
// one of the engine.
#pragma once

#include "base/process.hpp"
#include "campaign/actions.hpp"
#include "campaign/outputs.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign {

// Each action that has an answer gets it before any other event. An IoError may answer instead.

/// Makes a fresh output folder and starts the target. Launched answers, and later a ProcessExit.
struct LaunchTarget {
  std::string_view input;
  bool symbolic = true;
};
struct Launched {};
struct KillTarget {};
/// An OutputListing answers.
struct ListOutputs {};
/// OutputsRead answers, with the content of each file. An IoError answers if the disk is full, since the
/// target's files may then be truncated without any error.
struct ReadOutputs {
  RunOutputs outputs;
};
using OutputsRead = std::vector<Io<std::string>>;
/// Removes the outputs and the solver's map.
struct ResetSolver {};

/// The last action: a RunReport or a Returned for the master, or the reason why this worker cannot go on.
using RunResult = Result<Message>;

using RunEvent = std::variant<Tick, WindDown, Launched, ProcessExit, OutputListing, OutputsRead, IoError>;
using RunAction = std::variant<LaunchTarget, KillTarget, ListOutputs, ReadOutputs, ResetSolver, RunResult>;
using RunActions = std::vector<RunAction>;

Error local_disk_error(const IoError& error);

class Run {
 public:
  /// `settings` must outlive it. The first Tick starts it.
  Run(const CampaignSettings& settings, Input input) : settings_(settings), report_{std::move(input)} {}

  [[nodiscard]] RunActions handle(RunEvent event, Now now);
  [[nodiscard]] Instant next_tick() const { return std::min(deadline_, next_size_check_); }

 private:
  enum class State : std::uint8_t {
    kNew,
    kRunning,
    kKilled,        ///< SIGKILL cannot end a process that is stuck in the kernel. The job's stop has a limit.
    kAwaitingStop,  ///< Someone else ended the target, perhaps because the whole job is being stopped.
    kCollecting,
  };

  void tick(Instant now, RunActions& out);
  void launch(bool symbolic, RunActions& out);
  void kill(RunActions& out);
  void exited(ProcessExit exit, Instant now, RunActions& out);
  void judge_exit(RunActions& out);
  void listed(const OutputListing& listing, Instant now, RunActions& out);
  void judge_outputs(OutputsRead contents, RunActions& out);
  void finish(RunActions& out);
  void enter(State state, Instant deadline = kNever);
  [[nodiscard]] bool died() const { return exit_.kind == ProcessExit::Kind::kSignalled && !exit_.stopped; }

  const CampaignSettings& settings_;
  RunReport report_;
  State state_ = State::kNew;
  Instant deadline_ = kNever;
  Instant next_size_check_ = kNever;
  RunOutputs outputs_;

  // The current launch of the target.
  bool symbolic_ = true;
  bool timed_out_ = false;
  bool cut_short_ = false;
  std::string broken_limit_;
  ProcessExit exit_;
};

}  // namespace mpid::campaign
