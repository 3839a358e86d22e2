// The root's part in a campaign: it deals out the old state, keeps the limits, and decides when it is over.
#pragma once

#include <map>

#include "campaign/plan.hpp"
#include "campaign/quiescence.hpp"

namespace mpid::campaign {

class Coordinator {
 public:
  explicit Coordinator(const Plan& plan) : plan_(plan), vote_(plan.ownership.masters()) {}

  void deal(const Inventory& inventory, Actions& out) const;
  void begin(const Claimed& claimed, Actions& out);
  void grant(Rank to, const AskRuns& ask, Actions& out);
  void hear(Rank from, const Status& status, Instant now, Actions& out);
  void advance(Instant now, Actions& out);
  [[nodiscard]] Instant next_turn() const { return over_ ? kNever : vote_.next_proposal(patience()); }

  void call_off_vote(Instant now) { vote_.call_off(now); }
  [[nodiscard]] bool vote_open() const { return !over_ && vote_.open(); }
  /// The job is ending for another reason, so there is nothing left to decide.
  void retire() { over_ = true; }

 private:
  [[nodiscard]] Seconds patience() const;
  [[nodiscard]] Action conclusion() const;
  void announce_fertile(Actions& out);

  const Plan& plan_;
  Quiescence vote_;
  std::map<Rank, std::uint64_t> shares_;
  std::uint64_t corpus_ = 0;
  std::optional<std::uint64_t> runs_left_;
  bool starved_ = false;
  bool resumed_ = false;
  bool fertile_ = false;
  std::string remark_;
  bool over_ = false;
};

}  // namespace mpid::campaign
