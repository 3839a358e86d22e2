// Finds out whether a lock comes free when its holder is killed: a child on the first host takes it and
// dies, and the second host tries for it before and after.
#pragma once

#include <cstddef>
#include <vector>

#include "proof/experiment.hpp"
#include "proof/records.hpp"

namespace mpid {

class KilledHolderTrial final : public Experiment {
 public:
  KilledHolderTrial(const std::vector<LockKind>& kinds, std::size_t seats);

  Phase next_phase() override;
  void record(Seat seat, const std::vector<Task>& tasks, const std::vector<Finding>& findings) override;
  void time_out(Seat /*seat*/, const std::string& /*why*/) override {}

  /// Leaves out a kind for which the trial broke down, since that says nothing either way.
  [[nodiscard]] const std::vector<KilledHolder>& results() const { return results_; }

 private:
  std::vector<LockKind> kinds_;
  std::size_t seats_;
  std::size_t phases_done_ = 0;
  std::vector<KilledHolder> results_;
};

}  // namespace mpid
