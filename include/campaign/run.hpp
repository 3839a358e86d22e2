// A worker's core for one input: it has the target run under its limits, and judges how the run ended.
//
// A target that dies or runs out of time is run again without the solver, to tell a fault of the program from
// one of the engine. If it died only with the solver, a third run shows whether that repeats.
#pragma once

#include <deque>

#include "campaign/actions.hpp"
#include "campaign/diagnosis.hpp"
#include "campaign/outputs.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign {

// Each action that has an answer gets it before any other event. An IoError may answer instead.

/// Cleans the worker's folder and starts the target. Launched answers, and later a ProcessExit.
struct LaunchTarget {
  std::string_view input;
  Solver solver = Solver::kWithMap;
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
struct ClearControlMap {};

/// The last action: a RunReport or a Returned for the master, or the reason why the job cannot go on.
using RunResult = Result<Message>;

using RunEvent = std::variant<Tick, WindDown, Launched, ProcessExit, OutputListing, OutputsRead, IoError>;
using RunAction =
    std::variant<LaunchTarget, KillTarget, ListOutputs, ReadOutputs, ResetSolver, ClearControlMap, RunResult>;
using RunActions = std::vector<RunAction>;

Error local_disk_error(const IoError& error);

/// Puts an assignment in its place among those that wait at a worker.
void enqueue(std::deque<Assign>& waiting, Assign assign);

class Run {
 public:
  /// `settings` must outlive it. The first Tick starts it.
  Run(const CampaignSettings& settings, Assign assign)
      : settings_(settings),
        input_(std::move(assign.input.content)),
        brief_(assign.brief),
        was_crash_(assign.was_crash),
        report_{assign.input.hash, assign.control} {}

  [[nodiscard]] RunActions handle(RunEvent event, Now now);
  [[nodiscard]] Instant next_tick() const { return std::min(deadline_, next_size_check_); }

 private:
  enum class Attempt : std::uint8_t { kFirst, kWithoutSolver, kRepeat };
  enum class State : std::uint8_t {
    kNew,
    kRunning,
    kKilled,        ///< SIGKILL cannot end a process that is stuck in the kernel. The job's stop has a limit.
    kAwaitingStop,  ///< Someone else ended the target, perhaps because the whole job is being stopped.
    kCollecting,
  };

  void tick(Instant now, RunActions& out);
  void launch(Attempt attempt, RunActions& out);
  void kill(RunActions& out);
  void watch(const std::vector<OutputEntry>& entries, Instant now, RunActions& out);
  void exited(ProcessExit exit, Instant now, RunActions& out);
  void judge_exit(RunActions& out);
  void collect(const OutputListing& listing, RunActions& out);
  void take_outputs(OutputsRead contents, RunActions& out);
  void judge_first_attempt(RunActions& out);
  void judge_replay(RunActions& out);
  void judge_repeat(RunActions& out);
  void finish_exited(RunActions& out);
  void finish(std::optional<FindingKind> kind, RunActions& out);
  void give_back(std::optional<Error> fault, RunActions& out) const;
  void enter(State state, Instant deadline = kNever);

  const CampaignSettings& settings_;
  std::string input_;
  bool brief_;
  bool was_crash_;
  RunReport report_;
  State state_ = State::kNew;
  Instant deadline_ = kNever;
  Instant next_size_check_ = kNever;
  bool cut_short_ = false;
  std::string set_aside_for_;
  TargetEnd first_end_;

  // All launches so far.
  bool wrote_ = false;
  bool timed_out_ = false;
  std::size_t engine_deaths_ = 0;
  Seconds time_used_{};

  // The current launch of the target.
  Attempt attempt_ = Attempt::kFirst;
  Instant launched_at_{};
  TargetEnd end_;
  RunOutputs outputs_;
};

}  // namespace mpid::campaign
