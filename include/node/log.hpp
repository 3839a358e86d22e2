// Standard error, which is for people. It never holds the job up, and never fails it.
#pragma once

#include <memory>
#include <string>

#include "base/log_line.hpp"
#include "node/outlet.hpp"

namespace spdlog {
class logger;
}

namespace mpid {

class Log {
 public:
  Log(LogLevel level, bool colour);

  void write(LogLine line);
  /// Whole lines, as they are.
  void exhibit(std::string text);
  /// Waits a moment for all lines to leave this process, and for the launcher to take them.
  void drain();

 private:
  LogLevel level_;
  std::shared_ptr<spdlog::logger> logger_;
  Outlet outlet_;
};

}  // namespace mpid
