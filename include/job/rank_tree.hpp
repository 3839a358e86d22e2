// A rank's links in the tree of root, masters and workers: keepalives, silence, and the children's StopAcks.
#pragma once

#include <map>

#include "job/actions.hpp"
#include "job/roles.hpp"

namespace mpid {

/// Each level of the tree has this much longer to stop than the one below, whose StopAck it needs.
inline constexpr Seconds kGraceStep{1};

class RankTree {
 public:
  struct ChildRank {
    Peer peer;
    Instant heard_at;
    bool given_up = false;
    std::optional<WorkCounts> work{};
    std::optional<StopAck> ack{};
    Instant lapse_began_at{};  ///< Of the last time that it missed a keepalive and was heard again.
    std::optional<Instant> lapse_ended_at{};
  };

  RankTree(const Settings& settings, Rank rank, const Role& role, Instant now);

  /// Any message is a sign of life.
  void heard(Rank from, Instant now);
  void receive(Rank from, const Keepalive& keepalive);
  void receive(Rank from, StopAck ack);
  /// Sends keepalives. If a neighbour is silent, it sends a StopRequest to this rank itself.
  void tick(const std::optional<WorkCounts>& own_work, Instant now, RankActions& out);
  void tell_children(const Message& message, RankActions& out) const;
  /// Adds the host to an error that names only a neighbour's rank. On the root it also decides which side of
  /// a lost contact to blame, since each side says that the other fell silent.
  [[nodiscard]] Error attribute(Error error) const;

  /// Starts the grace time.
  void begin_stop(Instant now) { stop_began_at_ = now; }
  /// Until when the work of this rank itself may take to wind down.
  [[nodiscard]] Instant own_deadline() const {
    return stop_began_at_ + grace_ + (self_.is_worker ? 0 : 1) * kGraceStep;
  }
  /// Whether each child has acknowledged the stop or is out of time.
  [[nodiscard]] bool children_done(Instant now) const;
  /// Adds the children's StopAcks to the rank's own.
  [[nodiscard]] StopAck sum_acks(StopAck own) const;

  [[nodiscard]] const Peer& self() const { return self_; }
  /// The root has none.
  [[nodiscard]] std::optional<Rank> parent() const {
    return parent_ ? std::optional(parent_->rank) : std::nullopt;
  }
  [[nodiscard]] const std::map<Rank, ChildRank>& children() const { return children_; }
  [[nodiscard]] bool parent_silent() const { return abort_at_ != kNever; }
  /// Whether the parent is silent and the root does not answer either, so that this rank must abort the job.
  [[nodiscard]] bool root_lost(Instant now) const { return now >= abort_at_; }
  [[nodiscard]] Instant next_tick(Instant now) const;

 private:
  void report_silence(const Peer& peer, RankActions& out) const;
  void find_silent_children(RankActions& out);
  ChildRank* awaited(Rank rank);
  /// When a neighbour that was last heard at `heard_at` counts as silent.
  [[nodiscard]] Instant silent_at(Instant heard_at) const;
  [[nodiscard]] const Peer* neighbour(std::optional<Rank> rank) const;
  /// Since when a child has been out of touch, if it is now or was a short time ago.
  [[nodiscard]] std::optional<Instant> lapse_of(std::optional<Rank> rank) const;
  /// Whether two or more other hosts, and all that there are, went out of touch together.
  [[nodiscard]] bool cut_off() const;

  Peer self_;
  std::optional<Peer> parent_;
  std::map<Rank, ChildRank> children_;
  Seconds silence_;
  Seconds grace_;

  Instant now_;  // Of the last tick or message.
  Instant keepalive_at_;
  Instant check_children_at_;
  Instant parent_heard_at_;
  Instant abort_at_ = kNever;
  Instant stop_began_at_ = kNever;
  std::size_t outstanding_ = 0;  // The children that have neither acknowledged nor been given up.
};

}  // namespace mpid
