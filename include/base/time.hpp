// The units of time. Cores read no clock: whoever calls them says what time it is.
#pragma once

#include <chrono>
#include <limits>

namespace mpid {

using Seconds = std::chrono::duration<double>;

/// A reading of one rank's monotonic clock. Readings of two ranks cannot be compared.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

/// Calendar time, for records only. No decision rests on it.
using WallTime = std::chrono::system_clock::time_point;

inline constexpr Instant kNever{Seconds{std::numeric_limits<double>::infinity()}};

}  // namespace mpid
