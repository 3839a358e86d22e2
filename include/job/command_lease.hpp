// A master's part in ending a guarded command. It keeps asking the root for the lease under which the command
// may run on this host, and passes it to its warden, which needs nobody once that has run out.
#pragma once

#include "job/actions.hpp"
#include "job/settings.hpp"

namespace mpid {

inline constexpr Seconds kLeaseRequestPeriod{3};

/// It outlasts any silence that the job survives.
Seconds command_lease_length(const Settings& settings);
/// From the start of a lease until its warden has sent KILL at the latest.
Seconds time_to_outlast_lease(const Settings& settings);

class CommandLease {
 public:
  /// It does nothing on a worker, or in a job without wardens.
  CommandLease(const Settings& settings, bool is_master, Instant now);

  void tick(Now now, RankActions& out);
  void granted(const LeaseGrant& grant, RealInstant now, RankActions& out) const;
  void end_command(RankActions& out);
  void command_gone() { outstanding_ = false; }

  /// Whether the command may still run on this host.
  [[nodiscard]] bool outstanding() const { return outstanding_; }
  [[nodiscard]] Instant next_tick() const { return ask_at_; }

 private:
  Seconds length_;
  bool outstanding_;
  Instant ask_at_;
  bool asked_ = false;
};

}  // namespace mpid
