// The two kinds of time that decisions use. Cores read no clock: the caller passes the time in.
//
// A batch system may suspend a job for hours, and that must not make a healthy peer look late. So time limits
// use *running time*, which all but stands still while the process does not run. Leases, the renewal schedule
// and the wall timeout are promises to others, and use *real time*. The two have different types.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace mpid {

using Seconds = std::chrono::duration<double>;

class RunningClock;

/// A point in running time. Readings of two processes cannot be compared.
using Instant = std::chrono::time_point<RunningClock, Seconds>;
/// A point on the monotonic clock of one host.
using RealInstant = std::chrono::time_point<std::chrono::steady_clock, Seconds>;
/// Calendar time, for records only. No decision rests on it.
using WallTime = std::chrono::system_clock::time_point;

inline constexpr Instant kNever{Seconds{std::numeric_limits<double>::infinity()}};
inline constexpr RealInstant kRealNever{kNever.time_since_epoch()};

/// One reading of the clock.
struct Now {
  Instant running{};
  RealInstant real{};
  Seconds went_back{};  ///< How far the monotonic clock has stepped back so far. It never should.

  /// The running time at which `deadline` comes, unless the process is suspended before.
  [[nodiscard]] Instant when(RealInstant deadline) const { return running + (deadline - real); }
};

/// Derives both kinds of time from readings of the monotonic clock.
class RunningClock {
 public:
  /// A process that waits must read the clock at least this often.
  static constexpr Seconds kLongestSleep{0.1};
  /// So a longer gap between two readings means that the process did not run, and counts as only this much.
  static constexpr Seconds kLongestStep{0.25};

  explicit RunningClock(RealInstant reading) : last_reading_(reading) {}

  /// If the monotonic clock steps back, an offset makes up for it, so that deadlines still expire.
  Now read(RealInstant reading) {
    const Seconds step = reading - last_reading_;
    last_reading_ = reading;
    went_back_ += std::max(Seconds{0}, -step);
    suspended_ += std::max(Seconds{0}, step - kLongestStep);
    const RealInstant real = reading + went_back_;
    return {Instant{real.time_since_epoch() - suspended_}, real, went_back_};
  }

 private:
  RealInstant last_reading_;
  Seconds went_back_{};
  Seconds suspended_{};
};

}  // namespace mpid
