#include "job/rank_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpid {
namespace {

constexpr Seconds kKeepalivePeriod{3};
/// How long a rank with a silent parent waits for a message from the root before it aborts the job itself.
constexpr Seconds kWaitForRoot{5};

Error silence_of(const Peer& peer, Stage stage, const std::string& what) {
  return {.stage = stage,
          .category = Category::kPeerSilent,
          .rank = peer.rank,
          .host = peer.host,
          .detail = fmt::format("{} {} on {} {}", peer.is_worker ? "worker" : "master", peer.rank, peer.host,
                                what)};
}

}  // namespace

RankTree::RankTree(const Settings& settings, Rank rank, const Role& role, Instant now)
    : self_{rank, role.master.host_name, rank != role.master.rank},
      silence_(std::max(kShortestSilence, generation_timeout(settings))),
      grace_(settings.shutdown_grace),
      keepalive_at_(now + kKeepalivePeriod),
      parent_heard_at_(now) {
  if (rank != kRoot)
    parent_ = self_.is_worker ? Peer{role.master.rank, self_.host} : Peer{kRoot, role.root_host};
  for (const Rank worker : role.master.workers) children_[worker] = {{worker, self_.host, true}, now};
  for (const MasterRole& master : role.all_masters) {
    if (rank == kRoot && master.rank != kRoot)
      children_[master.rank] = {{master.rank, master.host_name}, now};
  }
  outstanding_ = children_.size();
  ensure(!self_.is_worker || children_.empty(), "a worker has no children");
}

void RankTree::heard(Rank from, Instant now) {
  if (const auto child = children_.find(from); child != children_.end()) child->second.heard_at = now;
  if (from == parent()) parent_heard_at_ = now;
  // The root is alive, and needs no longer than this to end the job.
  if (parent_silent() && from == kRoot) abort_at_ = now + 2 * grace_ + kShortestSilence;
}

RankTree::ChildRank* RankTree::awaited(Rank rank) {
  const auto found = children_.find(rank);
  if (found == children_.end() || found->second.ack || found->second.given_up) return nullptr;
  return &found->second;
}

void RankTree::receive(Rank from, const Keepalive& keepalive) {
  if (ChildRank* child = awaited(from)) child->work = keepalive.work;
}

void RankTree::receive(Rank from, StopAck ack) {
  ChildRank* child = awaited(from);
  if (child == nullptr) return;
  if (ack.work) child->work = ack.work;
  child->ack = std::move(ack);
  ensure(outstanding_-- > 0, "each child is counted off once");
}

void RankTree::tick(const std::optional<WorkCounts>& own_work, Instant now, RankActions& out) {
  if (parent_ && !parent_silent() && now >= parent_heard_at_ + silence_) {
    abort_at_ = now + kWaitForRoot;
    report_silence(*parent_, out);
  }
  if (now < keepalive_at_) return;
  keepalive_at_ = now + kKeepalivePeriod;
  if (parent_ && !parent_silent()) out.emplace_back(Send<Message>{parent_->rank, Keepalive{own_work}});
  for (auto& [rank, child] : children_) {
    if (child.given_up) continue;
    out.emplace_back(Send<Message>{rank, Keepalive{}});
    if (child.ack || now < child.heard_at + silence_) continue;
    child.given_up = true;
    --outstanding_;
    report_silence(child.peer, out);
  }
}

void RankTree::report_silence(const Peer& peer, RankActions& out) const {
  const std::string what = fmt::format("has been silent for {:g} s", silence_.count());
  out.emplace_back(Send<Message>{self_.rank, StopRequest::after(silence_of(peer, Stage::kRunning, what))});
}

void RankTree::tell_children(const Message& message, RankActions& out) const {
  for (const auto& [rank, child] : children_) out.emplace_back(Send<Message>{rank, message});
}

bool RankTree::children_done(Instant now) const {
  if (outstanding_ == 0) return true;
  if (now < stop_began_at_ + grace_) return false;
  return std::ranges::all_of(children_, [&](const auto& entry) {
    const ChildRank& child = entry.second;
    return child.ack || child.given_up ||
           now >= stop_began_at_ + grace_ + (child.peer.is_worker ? 1 : 2) * kGraceStep;
  });
}

StopAck RankTree::sum_acks(StopAck own) const {
  own.all_can_exit &= !parent_silent();
  for (const auto& [rank, child] : children_) {
    own.all_can_exit &= child.ack && child.ack->all_can_exit;
    if (child.ack) {
      own.workers_acked += child.ack->workers_acked;
      own.dropped_messages += child.ack->dropped_messages;
      own.errors.insert(own.errors.end(), child.ack->errors.begin(), child.ack->errors.end());
    } else if (!child.given_up) {
      own.errors.push_back(
          silence_of(child.peer, Stage::kShutdown,
                     fmt::format("did not acknowledge the stop within {:g} s", grace_.count())));
    }
  }
  return own;
}

Instant RankTree::next_tick(Instant now) const {
  Instant next = std::min(keepalive_at_, abort_at_);
  if (parent_ && !parent_silent()) next = std::min(next, parent_heard_at_ + silence_);
  for (const int steps : {0, 1, 2}) {
    const Instant deadline = stop_began_at_ + grace_ + steps * kGraceStep;
    if (deadline > now) return std::min(next, deadline);
  }
  return next;
}

}  // namespace mpid
