// What a campaign has done so far, for one master or summed over all.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "base/time.hpp"

namespace mpid {

struct CoverageCounts {
  std::uint64_t edges = 0;
  std::uint64_t features = 0;  ///< Edges, each counted once for every range of hit counts.
  std::optional<Seconds> since_last_find{};

  bool operator==(const CoverageCounts&) const = default;
  auto fields() { return std::tie(edges, features, since_last_find); }
};

struct WorkCounts {
  std::uint64_t runs = 0;
  std::uint64_t generated = 0;  ///< Outputs of all runs, duplicates included.
  std::uint64_t corpus = 0;
  std::uint64_t queued = 0;
  std::uint64_t crashes = 0;
  std::uint64_t hangs = 0;
  std::uint64_t set_aside = 0;
  std::uint64_t busy_workers = 0;
  std::uint64_t engine_crashes = 0;
  std::uint64_t slow_solves = 0;
  std::uint64_t not_repeated = 0;
  std::uint64_t cramped_runs = 0;
  std::uint64_t retired_workers = 0;
  std::uint64_t done_for_others =
      0;                          ///< Inputs that were handed over, which their owners still count as queued.
  std::uint64_t capped_runs = 0;  ///< Of this start, like the next two.
  std::uint64_t imported = 0;
  std::optional<std::uint64_t> exported{};  ///< Only the root has these two, if their flags are given.
  std::optional<CoverageCounts> coverage{};

  WorkCounts& operator+=(const WorkCounts& other) {
    runs += other.runs;
    generated += other.generated;
    corpus += other.corpus;
    queued += other.queued;
    crashes += other.crashes;
    hangs += other.hangs;
    set_aside += other.set_aside;
    busy_workers += other.busy_workers;
    engine_crashes += other.engine_crashes;
    slow_solves += other.slow_solves;
    not_repeated += other.not_repeated;
    cramped_runs += other.cramped_runs;
    retired_workers += other.retired_workers;
    done_for_others += other.done_for_others;
    capped_runs += other.capped_runs;
    imported += other.imported;
    if (other.exported) exported = other.exported;
    if (other.coverage) coverage = other.coverage;
    return *this;
  }
  bool operator==(const WorkCounts&) const = default;
  auto fields() {
    return std::tie(runs, generated, corpus, queued, crashes, hangs, set_aside, busy_workers, engine_crashes,
                    slow_solves, not_repeated, cramped_runs, retired_workers, done_for_others, capped_runs,
                    imported, exported, coverage);
  }
};

}  // namespace mpid
