// What rank 0 does beyond being a master: it coordinates the proof, keeps the job's limits, reports progress,
// decides that the job ends, and makes the verdict.
#pragma once

#include "job/exit_cause.hpp"
#include "job/rank_tree.hpp"
#include "proof/coordinator.hpp"

namespace mpid {

class Root {
 public:
  /// `settings` and `tree` must outlive it.
  Root(const Settings& settings, const Role& role, const RankTree& tree, RealInstant launched_at);

  /// `own_work` is the root's part of the counts.
  void tick(bool vote_open, const std::optional<WorkCounts>& own_work, Now now, ProofActions& out);
  /// Returns the Stop that all ranks must get, if they do not know yet or the stop has turned into a failure.
  std::optional<Stop> request_stop(StopRequest request, Now now, ProofActions& out);
  /// `all` is the sum of all StopAcks.
  Verdict verdict(const StopAck& all);

  ProofCoordinator& coordinator() { return coordinator_; }
  [[nodiscard]] Instant next_tick(bool vote_open, Now now) const;

 private:
  [[nodiscard]] bool proved() const { return !settings_.probe || coordinator_.passed(); }
  [[nodiscard]] std::optional<StopReason> limit_reached(RealInstant now) const;
  [[nodiscard]] std::optional<WorkCounts> total_work(std::optional<WorkCounts> own) const;

  const Settings& settings_;
  const RankTree& tree_;
  Topology topology_;
  RealInstant launched_at_;
  RealInstant wall_deadline_;
  Seconds progress_period_;
  RealInstant progress_at_;
  ProofCoordinator coordinator_;
  ExitCause cause_;
};

}  // namespace mpid
