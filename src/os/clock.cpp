#include "os/clock.hpp"

#include <mutex>

namespace mpid {

Now read_clock() {
  static std::mutex mutex;
  static RunningClock clock(std::chrono::steady_clock::now());
  const std::scoped_lock lock(mutex);
  return clock.read(std::chrono::steady_clock::now());
}

Seconds since_1970() { return std::chrono::system_clock::now().time_since_epoch(); }

}  // namespace mpid
