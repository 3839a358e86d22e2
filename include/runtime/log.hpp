// Standard error, which is for people. It never holds the job up, and never fails it.
#pragma once

#include "base/log_line.hpp"
#include "os/blocking_worker.hpp"

namespace spdlog {
class logger;
}

namespace mpid {

class Log {
 public:
  /// `pattern` is spdlog's.
  Log(LogLevel level, bool colour, const std::string& pattern = "%Y-%m-%d %H:%M:%S.%e %n %^%l%$: %v");

  /// From any thread.
  void write(LogLine line);
  /// Whole lines, as they are.
  void write_verbatim(std::string text);
  /// Says whether all lines leave this process within the limit.
  bool flush(Seconds limit) { return worker_.drain(limit); }
  /// Waits a moment for that, and for the launcher to take them.
  void drain();
  /// Whether lines wait in the pipe to the launcher.
  [[nodiscard]] static bool unread();

 private:
  std::shared_ptr<spdlog::logger> logger_;
  BlockingWorker worker_;
};

}  // namespace mpid
