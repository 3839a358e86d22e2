#include "campaign/quiescence.hpp"

#include <algorithm>

namespace mpid::campaign {
namespace {

constexpr Seconds kPauseBetweenVotes{0.02};

}  // namespace

Quiescence::Quiescence(const std::vector<Rank>& masters) : busy_(masters.begin(), masters.end()) {
  for (const Rank master : masters) busy_spells_[master] = 0;
}

Instant Quiescence::next_proposal(Seconds patience) const {
  return open() || !busy_.empty() ? kNever : std::max(quiet_since_ + patience, retry_at_);
}

void Quiescence::propose(Seconds patience, Instant now, Actions& out) {
  if (now >= next_proposal(patience)) poll(Phase::kFirst, out);
}

void Quiescence::poll(Phase phase, Actions& out) {
  phase_ = phase;
  ++poll_;
  missing_ballots_ = busy_spells_.size();
  for (const auto& entry : busy_spells_) out.emplace_back(Send{entry.first, Poll{poll_}});
}

bool Quiescence::hear(Rank from, const Status& status, Seconds patience, Instant now, Actions& out) {
  if (status.idle_for) {
    busy_.erase(from);
    quiet_since_ = std::max(quiet_since_, now - *status.idle_for);
  } else {
    busy_.insert(from);
  }
  if (!open() || status.poll != poll_) return false;

  if (phase_ == Phase::kFirst) busy_spells_.at(from) = status.busy_spells;
  if (!status.idle_for || *status.idle_for < patience || status.busy_spells != busy_spells_.at(from)) {
    call_off(now);
    return false;
  }
  if (--missing_ballots_ > 0) return false;
  if (phase_ == Phase::kSecond) return true;
  poll(Phase::kSecond, out);
  return false;
}

void Quiescence::call_off(Instant now) {
  if (!open()) return;
  phase_ = Phase::kNone;
  retry_at_ = now + kPauseBetweenVotes;
}

}  // namespace mpid::campaign
