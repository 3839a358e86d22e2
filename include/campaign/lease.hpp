// A master's right to work on its share. It lasts one TTL from the start of the last good heartbeat.
#pragma once

#include <optional>

#include "base/time.hpp"

namespace mpid::campaign {

class Lease {
 public:
  explicit Lease(Seconds ttl) : ttl_(ttl) {}

  void begin_heartbeat(Instant now) { beating_since_ = now; }
  /// The fence may have been read at any moment of the heartbeat, so only its start can be relied on.
  void complete_heartbeat() {
    renewed_at_ = beating_since_;
    beating_since_.reset();
  }

  [[nodiscard]] bool beating() const { return beating_since_.has_value(); }
  [[nodiscard]] bool granted() const { return renewed_at_.has_value(); }
  [[nodiscard]] Instant next_heartbeat() const {
    return granted() && !beating() ? *renewed_at_ + ttl_ / 3 : kNever;
  }
  [[nodiscard]] Instant expiry() const { return granted() ? *renewed_at_ + ttl_ : kNever; }

 private:
  Seconds ttl_;
  std::optional<Instant> renewed_at_;
  std::optional<Instant> beating_since_;
};

}  // namespace mpid::campaign
