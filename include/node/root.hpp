// What rank 0 does beyond being a master: it conducts the proof, keeps the job's limits, reports progress,
// decides that the job ends, and draws up the verdict.
#pragma once

#include <optional>

#include "node/settings.hpp"
#include "node/terms.hpp"
#include "proof/conductor.hpp"
#include "proof/ledger.hpp"
#include "proof/life_cycle.hpp"

namespace mpid {

class Root {
 public:
  /// `life` must outlive it.
  Root(const Settings& settings, const Role& role, const LifeCycle& life, Instant launched_at);

  /// `own_work` is the root's share of the counts.
  Actions tick(bool vote_open, const std::optional<WorkCounts>& own_work, Instant now);
  /// Answers with a Stop to the root itself, if the ranks do not know yet or the stop has turned into a
  /// failure.
  Actions end(End end, Instant now);
  /// `all` is the sum of all farewells.
  Verdict verdict(const Farewell& all);

  Conductor& conductor() { return conductor_; }
  [[nodiscard]] Instant next_tick(bool vote_open) const;

 private:
  [[nodiscard]] bool proved() const { return !probing_ || conductor_.passed(); }
  [[nodiscard]] std::optional<StopReason> limit_reached(Instant now) const;
  [[nodiscard]] std::optional<WorkCounts> total_work(std::optional<WorkCounts> own) const;

  const LifeCycle& life_;
  Topology topology_;
  bool probing_;
  bool once_;
  std::optional<std::uint64_t> max_generations_;
  Instant launched_at_;
  Instant wall_deadline_;
  Seconds progress_period_;
  Instant progress_at_;
  Conductor conductor_;
  Ledger ledger_;
};

}  // namespace mpid
