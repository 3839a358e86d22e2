// Puts a time limit on an MPI call, which cannot be moved to a BlockingWorker: it must stay on its thread.
#pragma once

#include <functional>
#include <future>
#include <thread>

#include "os/clock.hpp"

namespace mpid {

/// Calls `on_expiry`, on a thread of its own, unless it is destroyed within the limit. That thread may not
/// call MPI.
class Watchdog {
 public:
  Watchdog(Seconds limit, const std::function<void()>& on_expiry)
      : thread_([deadline = Deadline(limit), on_expiry, cancelled = cancelled_.get_future()] {
          while (cancelled.wait_for(RunningClock::kLongestSleep) == std::future_status::timeout) {
            if (deadline.passed()) return on_expiry();
          }
        }) {}
  ~Watchdog() {
    cancelled_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> cancelled_;
  std::thread thread_;
};

}  // namespace mpid
