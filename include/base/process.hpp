// What to run as a supervised child process, and how it ended.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/time.hpp"

namespace mpid {

/// A keeper's argv[0], and its name in `ps`.
inline constexpr std::string_view kKeeperName = "symcc-keeper";

constexpr bool stops_a_job(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

/// Its place in a set of signals. Any number has one, since it may come from a file.
constexpr std::uint64_t signal_bit(int signal) {
  return std::uint64_t{1} << (static_cast<unsigned>(signal) % 64);
}

/// What survives an exec.
struct InheritedSignals {
  std::uint64_t ignored = 0;
  std::uint64_t blocked = 0;

  [[nodiscard]] bool ignores(int signal) const { return (ignored & signal_bit(signal)) != 0; }
  [[nodiscard]] bool blocks(int signal) const { return (blocked & signal_bit(signal)) != 0; }
  auto fields() { return std::tie(ignored, blocked); }
};

struct Launch {
  std::vector<std::string> arguments{};         ///< The first is the program, which is looked for on PATH.
  std::vector<std::string> environment{};       ///< The whole environment, as NAME=value.
  std::string directory{};                      ///< Empty for the caller's.
  std::string input = "/dev/null";              ///< The standard input of an isolated child.
  std::optional<std::uint64_t> memory_limit{};  ///< Bytes of address space for each isolated process.
  int stop_signal = SIGKILL;                    ///< Also what the child gets if its keeper dies. 0 for none.
  Seconds grace{};                              ///< From the stop signal to SIGKILL.
  bool own_session = false;  ///< Keeps signals typed at the terminal away from a shared child.
  InheritedSignals signals{};
  std::vector<int> descriptors{};  ///< The numbers at which an isolated child gets those that come with this.

  auto fields() {
    return std::tie(arguments, environment, directory, input, memory_limit, stop_signal, grace, own_session,
                    signals, descriptors);
  }
};

struct ProcessExit {
  enum class Kind : std::uint8_t {
    kExited,      ///< `code` is the exit status.
    kSignalled,   ///< `code` is the signal.
    kNotStarted,  ///< `code` is the errno of `failed_call`.
    kLost,        ///< Someone killed the keeper, so how the child ended is unknown.
  };
  friend constexpr Kind last_of(Kind /*unused*/) { return Kind::kLost; }

  Kind kind = Kind::kLost;
  int code = 0;
  std::string failed_call{};
  bool stopped = false;      ///< The child was still running when it was told to stop.
  bool interrupted = false;  ///< The keeper got TERM or INT, as when a batch system signals a whole job.
  std::string error_head{};  ///< The first and the last few kilobytes of an isolated child's standard error.
  std::string error_tail{};
  std::uint64_t peak_memory = 0;  ///< Resident bytes of the largest process in its tree.

  /// Takes the next part of standard error.
  void add_errors(std::string_view text) {
    constexpr std::size_t kHeadBytes = 2048;
    constexpr std::size_t kTailBytes = 16384;  // Enough for most reports of a sanitizer.
    error_head += text.substr(0, kHeadBytes - error_head.size());
    error_tail += text;
    error_tail.erase(0, error_tail.size() - std::min(error_tail.size(), kTailBytes));
  }
  auto fields() {
    return std::tie(kind, code, failed_call, stopped, interrupted, error_head, error_tail, peak_memory);
  }
};

struct ProcessId {
  int number = 0;
  std::uint64_t started_at = 0;  ///< It tells a process from a later one with its number.

  auto operator<=>(const ProcessId&) const = default;
};

/// A live process, as /proc shows it.
struct ProcessFacts {
  ProcessId id{};
  int parent = 0;
  std::string name{};
  std::string network{};                   ///< Its namespace. Empty for another user's process,
  std::vector<std::string> environment{};  ///< and so is this.
  bool unread = false;                     ///< The read of its environment hangs.
};

}  // namespace mpid
