// What `schedule` shows: one job's planned renewals, or the load that many jobs put on a lock server.
// Proofs are assumed to take no time.
#pragma once

#include <cstdint>
#include <string>

#include "proof/renewal_schedule.hpp"

namespace mpid {

/// Jobs that start together. Job K has the SHA-256 of `prefix` and K as its epoch.
struct Cohort {
  std::uint64_t jobs = 0;
  std::string prefix{};
  Seconds bucket{};  ///< The width of a time slot, within which renewals count as simultaneous.
};

std::string plan_text(const RenewalPolicy& policy, Generation generations);
std::string plan_json(const RenewalPolicy& policy, Generation generations);

/// Both compare the policy with one that has no jitter. They need at least one job and one generation.
std::string cohort_text(const Cohort& cohort, const RenewalPolicy& policy, Generation generations);
std::string cohort_json(const Cohort& cohort, const RenewalPolicy& policy, Generation generations);

}  // namespace mpid
