// A rank's life from the deal of roles to its exit. Ranks form a tree of root, masters and workers.
// Keepalives run along it both ways; a stop goes down it, farewells come up, and leave to exit goes down
// again.
//
//   state      left when                                       or at the latest
//   running    the root decides to stop, or a neighbour is silent
//   stopping   the rank has wound down, and its children too   after the grace time
//   parted     the root has written the verdict                when the parent falls silent
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proof/actions.hpp"

namespace mpid {

inline constexpr Seconds kKeepalivePeriod{3};
inline constexpr Seconds kShortestSilence{30};
/// How long a rank with a silent parent waits for a word from the root before it aborts the job itself.
inline constexpr Seconds kOrphanPatience{5};
/// Each level of the tree waits this much longer than the one below, whose report it needs.
inline constexpr Seconds kGraceStep{1};

struct Neighbour {
  Rank rank = kRoot;
  std::string host{};
  bool is_worker = false;
};

struct Family {
  Neighbour self{};
  std::optional<Neighbour> parent{};  ///< None for the root.
  std::vector<Neighbour> children{};
};

class LifeCycle {
 public:
  enum class State : std::uint8_t { kRunning, kStopping, kParted };

  struct Child {
    Neighbour who;
    Instant heard_at;
    bool given_up = false;
    std::optional<WorkCounts> work{};
    std::optional<Farewell> farewell{};
  };

  LifeCycle(const Family& family, Seconds silence, Seconds grace, Instant now);

  /// Any message is a sign of life.
  void heard(Rank from, Instant now);
  void receive(Rank from, const Keepalive& keepalive);
  void receive(Rank from, Farewell farewell);
  /// This rank did not run for so long, as when its job was suspended. The time counts against nobody.
  void forgive(Seconds suspension);
  /// Sends keepalives, and ends the job if a neighbour is silent.
  Actions tick(const std::optional<WorkCounts>& own_work, Instant now);

  /// Passes the stop on. It may be called again, when a failure follows a planned stop.
  Actions stop(const std::optional<Error>& cause, Instant now);
  /// Whether each child has answered the stop or is out of time.
  [[nodiscard]] bool children_done(Instant now) const;
  /// Until when this rank's own work may take to wind down.
  [[nodiscard]] Instant own_deadline() const { return own_deadline_; }
  /// Adds the children's farewells to the rank's own.
  Farewell part(Farewell own);
  [[nodiscard]] Actions take_leave(const Farewell& all) const;
  [[nodiscard]] Actions pass_on(const Leave& leave) const;

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool is_parent(Rank rank) const { return parent_ && rank == parent_->rank; }
  [[nodiscard]] bool orphaned() const { return orphaned_; }
  /// Whether the root is gone, so that this rank must abort the job.
  [[nodiscard]] bool abandoned(Instant now) const { return now >= abort_at_; }
  [[nodiscard]] Instant next_tick(Instant now) const;
  [[nodiscard]] const std::map<Rank, Child>& children() const { return children_; }

 private:
  [[nodiscard]] Instant deadline_for(const Child& child) const;
  [[nodiscard]] End silent(const Neighbour& who) const;
  Child* awaited(Rank rank);

  Neighbour self_;
  std::optional<Neighbour> parent_;
  std::map<Rank, Child> children_;
  Seconds silence_;
  Seconds grace_;

  State state_ = State::kRunning;
  Instant keepalive_at_;
  Instant parent_heard_at_;
  bool orphaned_ = false;
  Instant abort_at_ = kNever;
  Instant stopped_at_ = kNever;
  Instant own_deadline_ = kNever;
  std::size_t outstanding_ = 0;
};

}  // namespace mpid
