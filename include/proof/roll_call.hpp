// The opening of every generation: each master reports what it observes, and the root judges whether they are
// all fit, and all still who they were.
#pragma once

#include "proof/phase_barrier.hpp"

namespace mpid {

class RollCall {
 public:
  explicit RollCall(const Topology& topology);

  void open(Generation generation);
  void record(MasterIndex index, const Observation& seen);
  void time_out(Error timeout) { errors_.push_back(std::move(timeout)); }

  /// Failed observations by rank, then timeouts.
  [[nodiscard]] const std::vector<Error>& errors() const { return errors_; }
  /// Whether a master has failed, and no lower rank is still to be heard.
  [[nodiscard]] bool cause_known(const PhaseBarrier& barrier) const;

  /// By MasterIndex.
  [[nodiscard]] const std::vector<Member>& masters() const { return masters_; }
  [[nodiscard]] std::optional<MasterIndex> index_of(Rank rank) const;
  /// By rank. Nobody represents a host if an observation failed.
  [[nodiscard]] std::vector<Member> members() const;
  /// Whether two hosts are really one client of the file system: one kernel, and one mount.
  [[nodiscard]] bool shares_a_client() const;

 private:
  std::vector<Member> masters_;
  std::vector<std::pair<Rank, MasterIndex>> by_rank_;
  Generation generation_ = 0;
  std::vector<Error> errors_;
};

}  // namespace mpid
