#include "proof/renewal_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/ensure.hpp"
#include "base/wire.hpp"

namespace mpid {

Seconds renewal_delay(const RenewalPolicy& policy, Generation generation, const Hasher& hash) {
  const double interval = policy.interval.count();
  const double bound = policy.maximum_interval().count();
  if (bound == interval) return policy.interval;
  const Digest digest =
      hash("symcc-cluster-lock-renewal-jitter-v1" + wire::encode(std::uint8_t{0}, policy.epoch, generation));
  const double unit = static_cast<double>(digest.prefix() >> 11U) * 0x1p-53;
  // Rounding can carry the product up to the bound itself, which is exclusive.
  return Seconds{std::min(interval * (1 + policy.jitter * unit), std::nextafter(bound, interval))};
}

RenewalSchedule::RenewalSchedule(const RenewalPolicy& policy, Seconds timeout, RealInstant now, Hasher hash)
    : policy_(policy),
      hash_(std::move(hash)),
      metrics_{.interval = policy.interval,
               .jitter_fraction = policy.jitter,
               .maximum_interval = policy.maximum_interval(),
               .next_scheduled_interval = renewal_delay(policy, 1, hash_),
               .timeout = timeout},
      completed_at_(now) {}

RealInstant RenewalSchedule::due_at() const {
  if (metrics_.in_flight_generation != 0 || metrics_.failures != 0) return kRealNever;
  return completed_at_ + metrics_.next_scheduled_interval;
}

RealInstant RenewalSchedule::next_start(bool vote_open, RealInstant wall_deadline, RealInstant now) const {
  const RealInstant planned = due_at() + (vote_open ? metrics_.timeout : Seconds{0});
  return wall_deadline > std::max(planned, now) + metrics_.timeout + kWallTimeMargin ? planned : kRealNever;
}

void RenewalSchedule::begin(RealInstant now) {
  ensure(due_at() != kRealNever, "a generation begins only after the last one passed");
  metrics_.in_flight_generation = metrics_.generation + 1;
  ++metrics_.attempts;
  began_at_ = now;
}

void RenewalSchedule::complete(bool passed, RealInstant now) {
  ensure(metrics_.in_flight_generation != 0, "only a generation in flight completes");
  metrics_.generation = std::exchange(metrics_.in_flight_generation, 0);
  ++(passed ? metrics_.successes : metrics_.failures);
  metrics_.last_elapsed = now - began_at_;
  metrics_.total_elapsed += metrics_.last_elapsed;
  metrics_.last_scheduled_interval = metrics_.next_scheduled_interval;
  metrics_.next_scheduled_interval = renewal_delay(policy_, metrics_.generation + 1, hash_);
  completed_at_ = now;
}

void RenewalSchedule::abandon() {
  if (std::exchange(metrics_.in_flight_generation, 0) != 0) --metrics_.attempts;
}

}  // namespace mpid
