// The root's dealings with the guard that has launched the job. It takes guard's orders, grants the hosts'
// leases, and tells guard what has become of the command on each.
#pragma once

#include <map>

#include "job/rank_tree.hpp"
#include "proof/actions.hpp"

namespace mpid {

/// Signals that come within this time of each other are taken for one cancellation of the job.
inline constexpr Seconds kCancellationSpread{10};

class GuardLiaison {
 public:
  /// `settings` must outlive it.
  GuardLiaison(const Settings& settings, const Topology& topology);

  void obey(GuardOrder order, Instant now, ProofActions& out);
  /// A rank has got a signal. Returns true if the job is not to stop for it, or not yet.
  bool defers_signal(Instant now);
  void tick(Instant now, ProofActions& out);

  /// Returns false once the job is ending.
  bool grant_lease(Rank master, Instant now);
  void command_gone(Rank master, const CommandGone& gone);
  [[nodiscard]] bool command_gone_everywhere() const { return leases_.empty(); }

  void announce_ending(ProofActions& out);
  /// `closed` says whether a proof has passed after the command's end.
  [[nodiscard]] GuardNews last_news(bool closed, const RankTree& tree, Instant now) const;
  [[nodiscard]] Instant next_tick() const { return std::min(stop_at_, guard_silent_at_); }

 private:
  struct HostLease {
    std::string host;
    Instant killed_by{};  ///< Even if the host hears nothing more.
  };

  const Settings& settings_;
  std::map<Rank, HostLease> leases_;  // Of the masters that have not reported the command gone.
  GuardNews news_;
  bool stopping_ = false;
  Instant stop_at_ = kNever;
  std::optional<Instant> job_signalled_at_;
  Instant guard_silent_at_ = kNever;
};

}  // namespace mpid
