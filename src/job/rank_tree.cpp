#include "job/rank_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace mpid {
namespace {

/// A neighbour that is not heard for this long has missed a keepalive.
constexpr Seconds kLapse = 2 * kKeepalivePeriod;
/// How long a rank with a silent parent waits for a message from the root before it aborts the job itself.
constexpr Seconds kWaitForRoot{5};

Error silence_of(const Peer& peer, Rank noticed_by, Stage stage, const std::string& what) {
  return {.stage = stage,
          .category = Category::kPeerSilent,
          .rank = peer.rank,
          .host = peer.host,
          .detail =
              fmt::format("{} {} on {} {}", peer.is_worker ? "worker" : "master", peer.rank, peer.host, what),
          .other_rank = noticed_by};
}

Error blamed_on(const Peer& peer, Error error, const std::string& why) {
  error.rank = peer.rank;
  error.host = peer.host;
  error.other_rank.reset();
  error.detail = fmt::format("{} seems cut off, since {}: {}", peer.host, why, error.detail);
  return error;
}

}  // namespace

RankTree::RankTree(const Settings& settings, Rank rank, const Role& role, Instant now)
    : self_{rank, role.master.host_name, rank != role.master.rank},
      silence_(silence_limit(settings)),
      grace_(settings.shutdown_grace),
      now_(now),
      keepalive_at_(now + kKeepalivePeriod),
      check_children_at_(silent_at(now)),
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

// The silence is counted from when the next keepalive was due. TCP doubles its pause after each try, so a
// keepalive that meets a cut of 14 to 25 s arrives about 27 s late. Counted from the keepalive before it,
// that would be a silence of 30 s.
Instant RankTree::silent_at(Instant heard_at) const { return heard_at + kKeepalivePeriod + silence_; }

void RankTree::heard(Rank from, Instant now) {
  now_ = now;
  if (const auto found = children_.find(from); found != children_.end()) {
    ChildRank& child = found->second;
    if (now > child.heard_at + kLapse) {
      child.lapse_began_at = child.heard_at;
      child.lapse_ended_at = now;
    }
    child.heard_at = now;
  }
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
  for (Error& error : ack.errors) error = attribute(std::move(error));
  child->ack = std::move(ack);
  ensure(outstanding_-- > 0, "each child is counted off once");
}

void RankTree::tick(const std::optional<WorkCounts>& own_work, Instant now, RankActions& out) {
  now_ = now;
  if (parent_ && !parent_silent() && now >= silent_at(parent_heard_at_)) {
    abort_at_ = now + kWaitForRoot;
    report_silence(*parent_, out);
  }
  if (now >= check_children_at_) find_silent_children(out);
  if (now < keepalive_at_) return;
  keepalive_at_ = now + kKeepalivePeriod;
  if (parent_ && !parent_silent()) out.emplace_back(Send<Message>{parent_->rank, Keepalive{own_work}});
  for (const auto& [rank, child] : children_) {
    if (!child.given_up) out.emplace_back(Send<Message>{rank, Keepalive{}});
  }
}

void RankTree::find_silent_children(RankActions& out) {
  check_children_at_ = kNever;
  for (auto& [rank, child] : children_) {
    if (child.given_up || child.ack) continue;
    if (now_ < silent_at(child.heard_at)) {
      check_children_at_ = std::min(check_children_at_, silent_at(child.heard_at));
      continue;
    }
    child.given_up = true;
    --outstanding_;
    report_silence(child.peer, out);
  }
}

void RankTree::report_silence(const Peer& peer, RankActions& out) const {
  const std::string what = fmt::format("has been silent for {:g} s", silence_.count());
  out.emplace_back(
      Send<Message>{self_.rank, StopRequest::after(silence_of(peer, self_.rank, Stage::kRunning, what))});
}

const Peer* RankTree::neighbour(std::optional<Rank> rank) const {
  if (!rank) return nullptr;
  if (rank == self_.rank) return &self_;
  if (parent_ && rank == parent_->rank) return &*parent_;
  const auto child = children_.find(*rank);
  return child == children_.end() ? nullptr : &child->second.peer;
}

// After a cut, TCP resumes each direction in its own time. So a master may be heard again, and only then give
// the root up.
std::optional<Instant> RankTree::lapse_of(std::optional<Rank> rank) const {
  const auto found = rank ? children_.find(*rank) : children_.end();
  if (found == children_.end()) return std::nullopt;
  const ChildRank& child = found->second;
  if (now_ > child.heard_at + kLapse) return child.heard_at;
  if (child.lapse_ended_at && now_ < *child.lapse_ended_at + silence_) return child.lapse_began_at;
  return std::nullopt;
}

bool RankTree::cut_off() const {
  std::set<std::string_view> hosts;
  std::set<Instant> lapses;
  for (const auto& [rank, child] : children_) {
    if (child.peer.host == self_.host) continue;
    const std::optional<Instant> lapse = lapse_of(rank);
    if (!lapse) return false;
    hosts.insert(child.peer.host);
    lapses.insert(*lapse);
  }
  return hosts.size() >= 2 && *lapses.rbegin() - *lapses.begin() <= kLapse;
}

Error RankTree::attribute(Error error) const {
  const Peer* const blamed = neighbour(error.rank);
  const Peer* const witness = neighbour(error.other_rank);
  if (blamed == nullptr) return error;
  if (error.host.empty()) {
    error.host = blamed->host;
    if (witness != nullptr && witness->host != blamed->host)
      error.detail += fmt::format(", between {} and {}", blamed->host, witness->host);
  }
  if (self_.rank != kRoot) return error;

  const bool lost_contact =
      error.category == Category::kPeerSilent && witness != nullptr && witness->host != blamed->host;
  const bool late_in_proof = error.category == Category::kTimeout && error.generation;
  if (!lost_contact && !late_in_proof) return error;
  if (cut_off()) {
    return blamed->host == self_.host
               ? error
               : blamed_on(self_, std::move(error), "all other hosts fell silent together");
  }
  if (lost_contact && lapse_of(witness->rank) && !lapse_of(blamed->rank))
    return blamed_on(*witness, std::move(error), "the root lost touch with it too");
  return error;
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
      const std::string what = fmt::format("did not acknowledge the stop within {:g} s", grace_.count());
      own.errors.push_back(attribute(silence_of(child.peer, self_.rank, Stage::kShutdown, what)));
    }
  }
  return own;
}

Instant RankTree::next_tick(Instant now) const {
  Instant next = std::min({keepalive_at_, check_children_at_, abort_at_});
  if (parent_ && !parent_silent()) next = std::min(next, silent_at(parent_heard_at_));
  for (const int steps : {0, 1, 2}) {
    const Instant deadline = stop_began_at_ + grace_ + steps * kGraceStep;
    if (deadline > now) return std::min(next, deadline);
  }
  return next;
}

}  // namespace mpid
