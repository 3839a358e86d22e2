// A place that text is written to by a thread of its own, since a pipe may be full and a file on a frozen
// mount.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "base/ending.hpp"
#include "base/time.hpp"
#include "node/lane.hpp"
#include "storage/file.hpp"

namespace mpid {

class Outlet {
 public:
  /// Runs `write` after all earlier ones, unless one of those has failed.
  void submit(std::function<Io<Done>()> write);

  /// This process did not run for so long, which is no write's fault.
  void forgive(Seconds suspension);

  /// The first failure, or else a write that has waited for longer than `patience`.
  [[nodiscard]] std::optional<Error> trouble(Seconds patience) const;
  /// Waits until all is written, or there is trouble.
  std::optional<Error> flush(Seconds patience);
  [[nodiscard]] std::size_t backlog() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Instant> waiting_since_;
  std::optional<IoError> failure_;
  Lane lane_;
};

}  // namespace mpid
