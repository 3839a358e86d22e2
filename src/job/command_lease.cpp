#include "job/command_lease.hpp"

#include <utility>

#include "job/roles.hpp"

namespace mpid {

Seconds command_lease_length(const Settings& settings) { return silence_limit(settings) + Seconds{10}; }

Seconds time_to_outlast_lease(const Settings& settings) {
  return command_lease_length(settings) + settings.shutdown_grace + Seconds{1};
}

CommandLease::CommandLease(const Settings& settings, bool is_master, Instant now)
    : length_(command_lease_length(settings)),
      outstanding_(is_master && settings.has_wardens()),
      ask_at_(outstanding_ ? now : kNever) {}

void CommandLease::tick(Now now, RankActions& out) {
  if (now.running < ask_at_) return;
  ask_at_ = now.running + kLeaseRequestPeriod;
  // The first lease needs no grant. The root gets this request before it can pass any proof, and the command
  // does not start before that.
  if (!std::exchange(asked_, true)) out.emplace_back(ExtendLease{length_});
  out.emplace_back(Send<Message>{kRoot, LeaseRequest{now.real.time_since_epoch()}});
}

// A lease counts from the request, so a grant that the network has held back cannot make it last longer than
// the root expects.
void CommandLease::granted(const LeaseGrant& grant, RealInstant now, RankActions& out) const {
  if (ask_at_ != kNever) out.emplace_back(ExtendLease{RealInstant{grant.asked_at} + length_ - now});
}

void CommandLease::end_command(RankActions& out) {
  if (std::exchange(ask_at_, kNever) != kNever) out.emplace_back(EndCommand{});
}

}  // namespace mpid
