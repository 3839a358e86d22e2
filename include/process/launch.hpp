// What to run as a supervised child, and how it ended.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/time.hpp"

namespace mpid {

enum class Isolation : std::uint8_t {
  kShared,    ///< The caller's streams, inheritable descriptors, process group and limits, as in a shell.
  kIsolated,  ///< A session of its own, no inherited descriptor, no core file; standard error is captured.
};
constexpr Isolation last_of(Isolation /*unused*/) { return Isolation::kIsolated; }

struct Launch {
  std::vector<std::string> arguments{};         ///< The first is the program, which is looked for on PATH.
  std::vector<std::string> environment{};       ///< All of it, as NAME=value.
  std::string directory{};                      ///< Empty for the caller's.
  std::string input = "/dev/null";              ///< The standard input of an isolated child.
  std::optional<std::uint64_t> memory_limit{};  ///< Bytes of address space for each isolated process.
  int stop_signal = SIGKILL;
  Seconds grace{};           ///< From the stop signal to SIGKILL.
  bool own_session = false;  ///< Keeps a shared child out of reach of the terminal's keys.

  auto fields() {
    return std::tie(arguments, environment, directory, input, memory_limit, stop_signal, grace, own_session);
  }
};

struct Outcome {
  enum class End : std::uint8_t {
    kExited,      ///< `code` is the exit status.
    kSignalled,   ///< `code` is the signal.
    kNotStarted,  ///< `code` is the errno of `failed_call`.
    kLost,        ///< Someone killed the keeper. The child got its stop signal; its fate is unknown.
  };
  friend constexpr End last_of(End /*unused*/) { return End::kLost; }

  End end = End::kLost;
  int code = 0;
  std::string failed_call{};
  bool stopped = false;      ///< The child was still running when it was told to stop.
  bool interrupted = false;  ///< The keeper got TERM or INT, as when a batch system signals a whole job.
  std::string error_head{};  ///< The first and the last few kilobytes of an isolated child's standard error.
  std::string error_tail{};

  auto fields() { return std::tie(end, code, failed_call, stopped, interrupted, error_head, error_tail); }
};

/// This process's environment.
std::vector<std::string> current_environment();

/// The same without what ties a process to its MPI launcher, so that a child cannot take itself for a rank.
std::vector<std::string> environment_without_mpi();

}  // namespace mpid
