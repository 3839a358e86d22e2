// An experiment on the file system, as a series of phases. In each, some masters do some tasks.
#pragma once

#include <string>
#include <vector>

#include "proof/duty.hpp"
#include "proof/ring.hpp"

namespace mpid {

/// The tasks of one phase, by seat. A seat without any is left alone.
using Phase = std::vector<std::vector<Task>>;

class Experiment {
 public:
  virtual ~Experiment() = default;

  /// Called at the start, and whenever all seats have answered. Empty once the experiment is over.
  virtual Phase next_phase() = 0;
  virtual void record(Seat seat, const std::vector<Task>& tasks, const std::vector<Finding>& findings) = 0;
  /// The seat had not answered at the deadline. No phase follows.
  virtual void time_out(Seat seat, const std::string& why) = 0;
};

}  // namespace mpid
