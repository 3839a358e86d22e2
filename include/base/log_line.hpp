// A log line as a value, so that a core, which does no I/O, can return it as an action.
#pragma once

#include <cstdint>
#include <string>

namespace mpid {

/// spdlog's levels, in its order.
enum class LogLevel : std::uint8_t { kTrace, kDebug, kInfo, kWarn, kError, kCritical, kOff };
constexpr LogLevel last_of(LogLevel /*unused*/) { return LogLevel::kOff; }

struct LogLine {
  LogLevel level = LogLevel::kInfo;
  std::string text;
};

}  // namespace mpid
