// Bounds a call that has no time limit of its own.
#pragma once

#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "base/time.hpp"

namespace mpid {

/// Calls `bite`, on a thread of its own, unless it is destroyed within the limit.
class Watchdog {
 public:
  Watchdog(Seconds limit, std::function<void()> bite)
      : thread_([limit, bite = std::move(bite), called_off = called_off_.get_future()] {
          if (called_off.wait_for(limit) == std::future_status::timeout) bite();
        }) {}
  ~Watchdog() {
    called_off_.set_value();
    thread_.join();
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  std::promise<void> called_off_;
  std::thread thread_;
};

}  // namespace mpid
