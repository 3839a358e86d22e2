// A master's right to work on its shard. It lasts one TTL from the start of the last good heartbeat.
#pragma once

#include <optional>

#include "base/ensure.hpp"
#include "base/time.hpp"

namespace mpid::campaign {

class Lease {
 public:
  explicit Lease(Seconds ttl) : ttl_(ttl) {}

  void begin_heartbeat(RealInstant now) { heartbeat_began_ = now; }
  /// The fence may have been read at any moment of the heartbeat, so only its start can be relied on.
  void complete_heartbeat() {
    ensure(heartbeat_pending(), "only a heartbeat that has begun completes");
    renewed_at_ = heartbeat_began_;
    heartbeat_began_.reset();
  }

  [[nodiscard]] bool heartbeat_pending() const { return heartbeat_began_.has_value(); }
  [[nodiscard]] bool granted() const { return renewed_at_.has_value(); }
  [[nodiscard]] RealInstant next_heartbeat() const {
    return granted() && !heartbeat_pending() ? *renewed_at_ + ttl_ / 3 : kRealNever;
  }
  [[nodiscard]] RealInstant expiry() const { return granted() ? *renewed_at_ + ttl_ : kRealNever; }

 private:
  Seconds ttl_;
  std::optional<RealInstant> renewed_at_;
  std::optional<RealInstant> heartbeat_began_;
};

}  // namespace mpid::campaign
