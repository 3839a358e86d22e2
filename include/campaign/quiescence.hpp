// The root's two-pass vote on whether the whole campaign is idle.
//
// A master counts as busy until every message of work that it sent is answered. So if all are idle in the
// first pass, and none has been busy again by the second, then all were idle at one moment between the two,
// with nothing in flight that could wake them.
#pragma once

#include <map>
#include <set>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class Quiescence {
 public:
  explicit Quiescence(const std::vector<Rank>& masters);

  /// Opens a vote if every master seems to have been idle for `idle_time`.
  void propose(Seconds idle_time, Instant now, Actions& out);
  [[nodiscard]] Instant next_proposal(Seconds idle_time) const;
  /// Returns whether this status commits the vote.
  bool receive(Rank from, const MasterStatus& status, Seconds idle_time, Instant now, Actions& out);
  void cancel(Instant now);

  [[nodiscard]] bool open() const { return pass_ != Pass::kNone; }

 private:
  enum class Pass : std::uint8_t { kNone, kFirst, kSecond };

  void poll(Pass pass, Actions& out);

  std::map<Rank, std::uint64_t> busy_periods_;  ///< What each master reported in the first pass.
  std::set<Rank> busy_;
  Instant idle_since_{};
  Instant retry_at_{};
  Pass pass_ = Pass::kNone;
  std::uint64_t poll_ = 0;
  std::size_t missing_replies_ = 0;
};

}  // namespace mpid::campaign
