// The opening of every generation: each master reports what it observes, and the root judges whether they are
// all fit, and all still who they were.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "proof/observation.hpp"
#include "proof/records.hpp"
#include "proof/ring.hpp"
#include "proof/topology.hpp"

namespace mpid {

class RollCall {
 public:
  explicit RollCall(const Topology& topology);

  void open(Generation generation);
  void record(Seat seat, const Observation& seen);
  void time_out(Seat seat, const std::string& why);

  /// Failed observations by rank, then timeouts.
  [[nodiscard]] const std::vector<Error>& errors() const { return errors_; }
  /// Whether a master has failed, and no lower rank is still to be heard.
  [[nodiscard]] bool cause_known(const std::vector<bool>& pending) const;

  [[nodiscard]] const std::vector<Member>& seats() const { return seats_; }
  [[nodiscard]] std::optional<Seat> seat_of(Rank rank) const;
  /// By rank. Nobody represents a host if an observation failed.
  [[nodiscard]] std::vector<Member> members() const;
  /// Whether two hosts are really one client of the file system: one kernel, and one mount.
  [[nodiscard]] bool shares_a_client() const;

 private:
  std::vector<Member> seats_;
  std::vector<std::pair<Rank, Seat>> by_rank_;
  Generation generation_ = 0;
  std::vector<Error> errors_;
};

}  // namespace mpid
