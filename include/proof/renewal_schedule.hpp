// When renewals are due. The delays are jittered by a hash, so jobs drift apart yet each one is repeatable.
#pragma once

#include <functional>
#include <string_view>
#include <tuple>

#include "base/digest.hpp"
#include "base/ids.hpp"
#include "base/time.hpp"

namespace mpid {

struct RenewalPolicy {
  Epoch epoch{};
  Seconds interval{};
  double jitter = 0;

  /// U: no delay reaches it, unless it equals the interval.
  [[nodiscard]] Seconds maximum_interval() const { return interval * (1 + jitter); }

  auto fields() { return std::tie(epoch, interval, jitter); }
};

inline constexpr Seconds kWallTimeMargin{1};

using Hasher = std::function<Digest(std::string_view)>;

/// D(g): the pause between the end of generation g - 1 and the start of generation g.
Seconds renewal_delay(const RenewalPolicy& policy, Generation generation, const Hasher& hash = sha256);

/// The content of a symcc-cluster-lock-renewal-metrics-v2 record.
struct RenewalMetrics {
  Seconds interval{};
  double jitter_fraction = 0;
  Seconds maximum_interval{};
  Seconds last_scheduled_interval{};
  Seconds next_scheduled_interval{};
  Seconds timeout{};
  Generation generation = 0;
  Generation in_flight_generation = 0;
  std::uint64_t attempts = 0;
  std::uint64_t successes = 0;
  std::uint64_t failures = 0;
  Seconds total_elapsed{};
  Seconds last_elapsed{};

  bool operator==(const RenewalMetrics&) const = default;
  auto fields() {
    return std::tie(interval, jitter_fraction, maximum_interval, last_scheduled_interval,
                    next_scheduled_interval, timeout, generation, in_flight_generation, attempts, successes,
                    failures, total_elapsed, last_elapsed);
  }
};

/// The scheduler of renewals, with its metrics. Every master keeps one; only the root acts on it.
class RenewalSchedule {
 public:
  /// `now` is the end of the start-up proof.
  RenewalSchedule(const RenewalPolicy& policy, Seconds timeout, RealInstant now, Hasher hash = sha256);

  /// kRealNever while a generation is in flight and after a failed one, which is never retried.
  [[nodiscard]] RealInstant due_at() const;
  /// When the root starts the next generation. An open vote puts it off by one timeout at most, and it does
  /// not start at all unless the wall time leaves it its timeout and kWallTimeMargin.
  [[nodiscard]] RealInstant next_start(bool vote_open, RealInstant wall_deadline, RealInstant now) const;
  [[nodiscard]] const RenewalMetrics& metrics() const { return metrics_; }

  void begin(RealInstant now);
  void complete(bool passed, RealInstant now);
  /// Forgets the generation in flight: one that a stop cuts short is neither a success nor a failure.
  void abandon();

 private:
  RenewalPolicy policy_;
  Hasher hash_;
  RenewalMetrics metrics_;  // Also caches the next delay, so that polling never hashes.
  RealInstant completed_at_;
  RealInstant began_at_;
};

}  // namespace mpid
