#include "campaign/quiescence.hpp"

#include <algorithm>

namespace mpid::campaign {
namespace {

constexpr Seconds kPauseBetweenVotes{0.02};

}  // namespace

Quiescence::Quiescence(const std::vector<Rank>& masters) : busy_(masters.begin(), masters.end()) {
  for (const Rank master : masters) busy_periods_[master] = 0;
}

Instant Quiescence::next_proposal(Seconds idle_time) const {
  return open() || !busy_.empty() ? kNever : std::max(idle_since_ + idle_time, retry_at_);
}

void Quiescence::propose(Seconds idle_time, Instant now, Actions& out) {
  if (now >= next_proposal(idle_time)) poll(Pass::kFirst, out);
}

void Quiescence::poll(Pass pass, Actions& out) {
  pass_ = pass;
  ++poll_;
  missing_replies_ = busy_periods_.size();
  for (const auto& entry : busy_periods_) out.emplace_back(Send{entry.first, Poll{poll_}});
}

bool Quiescence::receive(Rank from, const MasterStatus& status, Seconds idle_time, Instant now,
                         Actions& out) {
  if (status.idle_for) {
    busy_.erase(from);
    idle_since_ = std::max(idle_since_, now - *status.idle_for);
  } else {
    busy_.insert(from);
  }
  if (!open() || status.poll != poll_) return false;

  if (pass_ == Pass::kFirst) busy_periods_.at(from) = status.busy_periods;
  if (!status.idle_for || *status.idle_for < idle_time || status.busy_periods != busy_periods_.at(from)) {
    cancel(now);
    return false;
  }
  if (--missing_replies_ > 0) return false;
  if (pass_ == Pass::kSecond) return true;
  poll(Pass::kSecond, out);
  return false;
}

void Quiescence::cancel(Instant now) {
  if (!open()) return;
  pass_ = Pass::kNone;
  retry_at_ = now + kPauseBetweenVotes;
}

}  // namespace mpid::campaign
