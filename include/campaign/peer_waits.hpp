// Gives a deadline to each message of a master that needs an answer.
//
// Keepalives cover only the links of the rank tree. Masters also talk to each other directly, and a worker's
// control thread may live while its run never ends. The deadlines are in running time, so a suspension does
// not count.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "campaign/actions.hpp"
#include "campaign/config.hpp"

namespace mpid::campaign {

class PeerWaits {
 public:
  /// `config` must outlive it.
  explicit PeerWaits(const MasterConfig& config) : config_(config) {}

  /// Give it every message to or from another rank, both whole and as a Courier sends it.
  void sent(const Send& send, Instant now);
  void received(Rank from, const Message& message, Instant now);

  [[nodiscard]] bool awaits_stored(Rank owner, std::uint64_t ticket) const {
    return deadlines_.contains({Answer::kStored, owner, ticket});
  }
  [[nodiscard]] Instant next_deadline() const { return by_time_.empty() ? kNever : by_time_.begin()->first; }
  /// Names the peer that is late, if one is. It leaves the host to those who know it.
  [[nodiscard]] std::optional<Error> overdue(Instant now) const;

 private:
  enum class Answer : std::uint8_t { kStored, kGrant, kStatus, kRunReport };
  struct Wait {
    Answer answer;
    Rank peer;
    std::uint64_t ticket = 0;  ///< Of an offer.

    auto operator<=>(const Wait&) const = default;
  };

  [[nodiscard]] Seconds limit(Answer answer) const;
  /// A wait that is open already keeps its deadline.
  void begin(const Wait& wait, Instant now);
  /// Returns whether it was open.
  bool end(const Wait& wait);
  /// For a sign that the owner is working through our offers.
  void extend_offers(Rank owner, Instant now);

  const MasterConfig& config_;
  std::map<Wait, Instant> deadlines_;
  std::set<std::pair<Instant, Wait>> by_time_;
  std::map<Rank, std::size_t> inputs_at_worker_;
  std::set<Rank> awaiting_room_;  ///< Until its report is pulled, it is the worker that waits.
};

}  // namespace mpid::campaign
