#include "report/job_state.hpp"

#include <array>

namespace mpid {

std::string_view name(JobState state) {
  constexpr std::array<std::string_view, 5> kNames{"running", "stopped", "failed", "silent", "unverified"};
  return kNames.at(static_cast<std::size_t>(state));
}

int exit_code(JobState state) {
  constexpr std::array kCodes{0, 0, 1, 2, 3};
  return kCodes.at(static_cast<std::size_t>(state));
}

std::optional<Seconds> proof_lifetime(const StartSummary& start) {
  constexpr Seconds kSchedulingDelay{5};
  if (!start.renewals) return std::nullopt;
  return start.renewals->maximum_interval + 2 * start.renewals->timeout + kSchedulingDelay;
}

std::optional<Seconds> next_proof_at(const StartSummary& start) {
  if (!start.renewals || !start.last_proved_at || start.proof_failed || start.ending) return std::nullopt;
  return start.last_generation_at.value_or(*start.last_proved_at) + start.renewals->next_interval;
}

std::optional<Seconds> clock_lead(const StartSummary& start, Seconds now) {
  constexpr Seconds kUsualSkew{5};
  return start.last_heard_at > now + kUsualSkew ? std::optional(start.last_heard_at - now) : std::nullopt;
}

JobState job_state(const StartSummary& start, Seconds now) {
  if (start.ending) return start.ending->exit_code == 0 ? JobState::kStopped : JobState::kFailed;
  if (start.proof_failed) return JobState::kFailed;
  if (now > start.last_heard_at + kSilenceLimit) return JobState::kSilent;
  const std::optional<Seconds> lifetime = proof_lifetime(start);
  const bool lacks_witness = !start.witness.empty() && !start.verified;
  if (lifetime && start.last_proved_at && !lacks_witness && now > *start.last_proved_at + *lifetime) {
    const bool heard_since = start.last_heard_at > *start.last_proved_at + *lifetime;
    return heard_since ? JobState::kUnverified : JobState::kSilent;
  }
  return start.verified ? JobState::kRunning : JobState::kUnverified;
}

}  // namespace mpid
