// What rank 0 does beyond being a master: it coordinates the proof, keeps the job's limits, reports progress,
// decides that the job ends, and makes the verdict.
#pragma once

#include "job/closing.hpp"
#include "job/exit_cause.hpp"
#include "job/guard_liaison.hpp"

namespace mpid {

class Root {
 public:
  /// `settings` and `tree` must outlive it.
  Root(const Settings& settings, const Role& role, const RankTree& tree, RealInstant launched_at);

  /// `own_work` is the root's part of the counts.
  void tick(bool vote_open, const std::optional<WorkCounts>& own_work, Now now, ProofActions& out);
  /// Returns what all ranks must get: a BeginClosing if the job is to close first, or a Stop if they have had
  /// none or the stop has turned into a failure.
  std::optional<Message> request_stop(StopRequest request, Now now, ProofActions& out);
  /// `all` is the sum of all StopAcks.
  void write_verdict(const StopAck& all, Now now, RankActions& out);

  ProofCoordinator& coordinator() { return coordinator_; }
  /// Null unless the job is the daemon of a guard.
  GuardLiaison* liaison() { return liaison_ ? &*liaison_ : nullptr; }
  [[nodiscard]] Instant next_tick(bool vote_open, Now now) const;

 private:
  [[nodiscard]] bool proved() const { return !settings_.probe || coordinator_.passed(); }
  [[nodiscard]] bool ending() const { return closing_.begun() || cause_.ending(); }
  [[nodiscard]] bool made_all_generations() const;
  [[nodiscard]] bool needs_closing() const;
  [[nodiscard]] std::optional<StopReason> limit_reached(RealInstant now) const;
  [[nodiscard]] CampaignSummary summarize(const std::optional<WorkCounts>& own_work) const;
  [[nodiscard]] std::optional<WorkCounts> total_work(std::optional<WorkCounts> own) const;

  const Settings& settings_;
  const RankTree& tree_;
  Topology topology_;
  RealInstant launched_at_;
  RealInstant wall_deadline_;
  Seconds progress_period_;
  RealInstant progress_at_;
  ProofCoordinator coordinator_;
  Closing closing_{settings_, coordinator_};
  std::optional<GuardLiaison> liaison_;
  ExitCause cause_;
};

}  // namespace mpid
