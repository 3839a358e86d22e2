// What to run as a supervised child process, and how it ended.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/time.hpp"

namespace mpid {

struct Launch {
  std::vector<std::string> arguments{};         ///< The first is the program, which is looked for on PATH.
  std::vector<std::string> environment{};       ///< The whole environment, as NAME=value.
  std::string directory{};                      ///< Empty for the caller's.
  std::string input = "/dev/null";              ///< The standard input of an isolated child.
  std::optional<std::uint64_t> memory_limit{};  ///< Bytes of address space for each isolated process.
  int stop_signal = SIGKILL;
  Seconds grace{};           ///< From the stop signal to SIGKILL.
  bool own_session = false;  ///< Keeps signals typed at the terminal away from a shared child.

  auto fields() {
    return std::tie(arguments, environment, directory, input, memory_limit, stop_signal, grace, own_session);
  }
};

struct ProcessExit {
  enum class Kind : std::uint8_t {
    kExited,      ///< `code` is the exit status.
    kSignalled,   ///< `code` is the signal.
    kNotStarted,  ///< `code` is the errno of `failed_call`.
    kLost,        ///< Someone killed the keeper. The child got its stop signal; how it ended is unknown.
  };
  friend constexpr Kind last_of(Kind /*unused*/) { return Kind::kLost; }

  Kind kind = Kind::kLost;
  int code = 0;
  std::string failed_call{};
  bool stopped = false;      ///< The child was still running when it was told to stop.
  bool interrupted = false;  ///< The keeper got TERM or INT, as when a batch system signals a whole job.
  std::string error_head{};  ///< The first and the last few kilobytes of an isolated child's standard error.
  std::string error_tail{};

  auto fields() { return std::tie(kind, code, failed_call, stopped, interrupted, error_head, error_tail); }
};

}  // namespace mpid
