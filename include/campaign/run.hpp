// A worker's core for one input: it has the target run under its limits, and judges how the run ended.
//
// A target that dies or runs out of time is run again without the solver, to tell a fault of the program from
// one of the engine. If it died only with the solver, a third run shows whether that repeats.
#pragma once

#include "campaign/diagnosis.hpp"
#include "campaign/worker_actions.hpp"

namespace mpid::campaign {

Error local_disk_error(const IoError& error);

class Run {
 public:
  /// `settings` must outlive it. The first Tick starts it.
  Run(const CampaignSettings& settings, Assign assign)
      : settings_(settings),
        input_(std::move(assign.input.content)),
        brief_(assign.brief),
        was_crash_(assign.was_crash),
        cap_(assign.cap),
        report_{assign.input.hash, assign.control} {}

  [[nodiscard]] RunActions handle(RunEvent event, Now now);
  [[nodiscard]] Instant next_tick() const { return std::min({deadline_, next_size_check_, next_cpu_check_}); }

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
  [[nodiscard]] Solver solver_for(Attempt attempt) const;
  void kill(RunActions& out);
  void check_cap(Seconds used, Instant now, RunActions& out);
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
  std::optional<Cap> cap_;
  RunReport report_;
  State state_ = State::kNew;
  Instant deadline_ = kNever;
  Instant next_size_check_ = kNever;
  Instant next_cpu_check_ = kNever;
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
