// A worker's core. It takes one assignment at a time through its Run and, under guidance, through the replays
// of its outputs.
//
// A coverage target can be broken on a host, or ignore its input. So a death counts only once some replay has
// exited, and the master drops an output only once two replays have differed.
#pragma once

#include <deque>

#include "campaign/replayer.hpp"
#include "campaign/run.hpp"

namespace mpid::campaign {

/// Puts an assignment in its place among those that wait at a worker.
void enqueue(std::deque<Assign>& waiting, Assign assign);

class Worker {
 public:
  /// `settings` must outlive it.
  explicit Worker(const CampaignSettings& settings) : settings_(settings), replayer_(settings) {}

  /// The next Tick starts it, and a RunResult ends it.
  void take(Assign assign);
  [[nodiscard]] RunActions handle(RunEvent event, Now now);
  [[nodiscard]] Instant next_tick() const { return run_ ? run_->next_tick() : replayer_.next_tick(); }
  /// Only then does it take the events of the fork server.
  [[nodiscard]] bool replaying() const { return phase_ >= Phase::kReplayingProbe; }

 private:
  enum class Phase : std::uint8_t { kNew, kRunning, kReadingMap, kReplayingProbe, kReplaying };

  void begin(Now now, RunActions& out);
  void pass_to_run(RunEvent event, Now now, RunActions& out);
  void begin_replays(Instant now, RunActions& out);
  void replay_next(Instant now, RunActions& out);
  void replayed(Replayer::Outcome outcome, Instant now, RunActions& out);
  void note_exit(const Replayer::Outcome& outcome);
  [[nodiscard]] Replay death(FindingKind kind, const Replayer::Outcome& outcome) const;
  [[nodiscard]] std::string_view subject() const;
  void give_back(std::optional<Error> fault, RunActions& out) const;

  const CampaignSettings& settings_;
  Replayer replayer_;
  BitSet covered_;
  BitSet solved_;
  /// Inputs that are replayed only to test the coverage target. Few programs die on an empty one, and it
  /// takes another path than most.
  std::deque<std::string> probes_{""};
  bool has_exited_ = false;
  std::optional<Bits> first_trace_;  ///< Of a comparable replay that has exited.
  bool coverage_varies_ = false;

  // The current assignment.
  Phase phase_ = Phase::kNew;
  Assign assign_;
  std::optional<Run> run_;
  RunReport report_;
  Instant replays_until_{};
  std::optional<Replayer::Outcome> first_death_;  ///< Of the input that is being replayed once more.
};

}  // namespace mpid::campaign
