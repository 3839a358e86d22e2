// Derives a job's state from its records. `status` and `guard` share these rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "report/start_summary.hpp"

namespace mpid {

enum class JobState : std::uint8_t { kRunning, kStopped, kFailed, kSilent, kUnverified };
constexpr JobState last_of(JobState /*unused*/) { return JobState::kUnverified; }

std::string_view name(JobState state);
/// The exit code of `status`.
int exit_code(JobState state);

/// A running job writes a record at least every 30 s. This limit allows for one lost record.
inline constexpr Seconds kSilenceLimit{65};

/// How long after a proof the next one, or a failure, must be on record. None where renewal is off.
std::optional<Seconds> proof_lifetime(const StartSummary& start);

/// When the next renewal is planned; none if there will be none.
std::optional<Seconds> next_proof_at(const StartSummary& start);

/// How far the start's last record lies in the future, if that is more than clocks usually differ by. Its
/// state may then be wrong.
std::optional<Seconds> clock_lead(const StartSummary& start, Seconds now);

/// `now` is in seconds since 1970.
JobState job_state(const StartSummary& start, Seconds now);

}  // namespace mpid
