// What a campaign has done so far, for one master or summed over all.
#pragma once

#include <cstdint>
#include <tuple>

namespace mpid {

struct WorkCounts {
  std::uint64_t runs = 0;
  std::uint64_t generated = 0;  ///< Outputs of all runs, duplicates included.
  std::uint64_t corpus = 0;
  std::uint64_t queued = 0;
  std::uint64_t crashes = 0;
  std::uint64_t hangs = 0;
  std::uint64_t set_aside = 0;
  std::uint64_t busy_workers = 0;

  WorkCounts& operator+=(const WorkCounts& other) {
    runs += other.runs;
    generated += other.generated;
    corpus += other.corpus;
    queued += other.queued;
    crashes += other.crashes;
    hangs += other.hangs;
    set_aside += other.set_aside;
    busy_workers += other.busy_workers;
    return *this;
  }
  bool operator==(const WorkCounts&) const = default;
  auto fields() { return std::tie(runs, generated, corpus, queued, crashes, hangs, set_aside, busy_workers); }
};

}  // namespace mpid
