#include "proof/life_cycle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mpid {
namespace {

Error silence_of(const Neighbour& who, Stage stage, const std::string& what) {
  return {
      .stage = stage,
      .category = Category::kPeerSilent,
      .rank = who.rank,
      .host = who.host,
      .detail = fmt::format("{} {} on {} {}", who.is_worker ? "worker" : "master", who.rank, who.host, what)};
}

}  // namespace

LifeCycle::LifeCycle(const Family& family, Seconds silence, Seconds grace, Instant now)
    : self_(family.self),
      parent_(family.parent),
      silence_(silence),
      grace_(grace),
      keepalive_at_(now + kKeepalivePeriod),
      parent_heard_at_(now),
      outstanding_(family.children.size()) {
  for (const Neighbour& child : family.children) children_.emplace(child.rank, Child{child, now});
}

void LifeCycle::heard(Rank from, Instant now) {
  if (const auto child = children_.find(from); child != children_.end()) child->second.heard_at = now;
  if (parent_ && from == parent_->rank) parent_heard_at_ = now;
  // The root lives, and needs no longer than this to end the job.
  if (orphaned_ && from == kRoot) abort_at_ = now + 2 * grace_ + kShortestSilence;
}

LifeCycle::Child* LifeCycle::awaited(Rank rank) {
  const auto found = children_.find(rank);
  if (found == children_.end() || found->second.farewell || found->second.given_up) return nullptr;
  return &found->second;
}

void LifeCycle::receive(Rank from, const Keepalive& keepalive) {
  if (Child* child = awaited(from)) child->work = keepalive.work;
}

void LifeCycle::receive(Rank from, Farewell farewell) {
  Child* child = awaited(from);
  if (child == nullptr) return;
  if (farewell.work) child->work = farewell.work;
  child->farewell = std::move(farewell);
  --outstanding_;
}

void LifeCycle::forgive(Seconds suspension) {
  for (auto& [rank, child] : children_) child.heard_at += suspension;
  for (Instant* instant : {&parent_heard_at_, &abort_at_, &stopped_at_, &own_deadline_})
    *instant += suspension;
}

Actions LifeCycle::tick(const std::optional<WorkCounts>& own_work, Instant now) {
  Actions actions;
  if (parent_ && !orphaned_ && now >= parent_heard_at_ + silence_) {
    orphaned_ = true;
    abort_at_ = now + kOrphanPatience;
    actions.emplace_back(silent(*parent_));
  }
  if (now < keepalive_at_) return actions;
  keepalive_at_ = now + kKeepalivePeriod;
  if (parent_ && !orphaned_) actions.emplace_back(Send{parent_->rank, Keepalive{own_work}});
  for (auto& [rank, child] : children_) {
    if (child.given_up) continue;
    actions.emplace_back(Send{rank, Keepalive{}});
    if (child.farewell || now < child.heard_at + silence_) continue;
    child.given_up = true;
    --outstanding_;
    actions.emplace_back(silent(child.who));
  }
  return actions;
}

End LifeCycle::silent(const Neighbour& who) const {
  return {StopReason::kFailure,
          {silence_of(who, Stage::kRunning, fmt::format("has been silent for {:g} s", silence_.count()))}};
}

Actions LifeCycle::stop(const std::optional<Error>& cause, Instant now) {
  if (state_ == State::kRunning) {
    state_ = State::kStopping;
    stopped_at_ = now;
    own_deadline_ = now + grace_ + (self_.is_worker ? Seconds{0} : kGraceStep);
  }
  Actions actions;
  for (const auto& [rank, child] : children_) actions.emplace_back(Send{rank, Stop{cause}});
  return actions;
}

Instant LifeCycle::deadline_for(const Child& child) const {
  return stopped_at_ + grace_ + (child.who.is_worker ? 1 : 2) * kGraceStep;
}

bool LifeCycle::children_done(Instant now) const {
  if (outstanding_ == 0) return true;
  if (now < stopped_at_ + grace_) return false;
  return std::all_of(children_.begin(), children_.end(), [&](const auto& entry) {
    const Child& child = entry.second;
    return child.farewell || child.given_up || now >= deadline_for(child);
  });
}

Farewell LifeCycle::part(Farewell own) {
  state_ = State::kParted;
  own.all_can_leave &= !orphaned_;
  for (const auto& [rank, child] : children_) {
    if (const std::optional<Farewell>& farewell = child.farewell) {
      own.workers_acked += farewell->workers_acked;
      own.dropped_messages += farewell->dropped_messages;
      own.all_can_leave &= farewell->all_can_leave;
      own.errors.insert(own.errors.end(), farewell->errors.begin(), farewell->errors.end());
      continue;
    }
    own.all_can_leave = false;
    if (child.given_up) continue;
    own.errors.push_back(
        silence_of(child.who, Stage::kShutdown,
                   fmt::format("did not acknowledge the stop within {:g} s", grace_.count())));
  }
  return own;
}

Actions LifeCycle::take_leave(const Farewell& all) const {
  if (!parent_) return {};
  return {Send{parent_->rank, all}};
}

Actions LifeCycle::pass_on(const Leave& leave) const {
  Actions actions;
  for (const auto& [rank, child] : children_) actions.emplace_back(Send{rank, leave});
  return actions;
}

Instant LifeCycle::next_tick(Instant now) const {
  Instant next = std::min(keepalive_at_, abort_at_);
  if (parent_ && !orphaned_) next = std::min(next, parent_heard_at_ + silence_);
  if (state_ != State::kStopping) return next;
  for (const int steps : {0, 1, 2}) {
    const Instant deadline = stopped_at_ + grace_ + steps * kGraceStep;
    if (deadline > now) return std::min(next, deadline);
  }
  return next;
}

}  // namespace mpid
