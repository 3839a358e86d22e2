// The one clock of this process.
#pragma once

#include "base/time.hpp"

namespace mpid {

/// Any thread may call it. Running time advances only while some thread does, so every wait with a time limit
/// wakes at least once in RunningClock::kLongestSleep.
Now read_clock();
/// For records, and never for a time limit.
Seconds since_1970();

/// The end of a time limit that starts now.
class Deadline {
 public:
  explicit Deadline(Seconds limit) : at_(read_clock().running + limit) {}

  [[nodiscard]] bool passed() const { return read_clock().running >= at_; }

 private:
  Instant at_;
};

}  // namespace mpid
