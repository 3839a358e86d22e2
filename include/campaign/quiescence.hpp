// The root's two-phase vote on whether the whole campaign is at rest.
//
// A master counts as busy until every message of work that it sent is answered. So if all are idle in the
// first phase, and none has been busy again by the second, then all were idle at one moment between the two,
// with nothing in flight that could wake them.
#pragma once

#include <map>
#include <set>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class Quiescence {
 public:
  explicit Quiescence(const std::vector<Rank>& masters);

  /// Opens a vote if every master seems to have been idle for `patience`.
  void propose(Seconds patience, Instant now, Actions& out);
  [[nodiscard]] Instant next_proposal(Seconds patience) const;
  /// Returns whether this status commits the vote.
  bool hear(Rank from, const Status& status, Seconds patience, Instant now, Actions& out);
  void call_off(Instant now);

  [[nodiscard]] bool open() const { return phase_ != Phase::kNone; }

 private:
  enum class Phase : std::uint8_t { kNone, kFirst, kSecond };

  void poll(Phase phase, Actions& out);

  std::map<Rank, std::uint64_t> busy_spells_;  ///< Of every master, as told in the first phase.
  std::set<Rank> busy_;
  Instant quiet_since_{};
  Instant retry_at_{};
  Phase phase_ = Phase::kNone;
  std::uint64_t poll_ = 0;
  std::size_t missing_ballots_ = 0;
};

}  // namespace mpid::campaign
