// Guard's exit status and last message. The status is the command's own only if the proof covered all of its
// run, and the message claims no more about the command's end than guard knows.
#pragma once

#include "guard/daemon.hpp"

namespace mpid::guard {

/// What guard itself has seen and done.
struct Course {
  bool started = false;
  std::optional<ProcessExit> exit{};  ///< Of the command's first process.
  bool gone_here = false;             ///< No process of the command is left on guard's host.
  bool leases_over = false;           ///< Nor on any host that has not said so.
  bool signalled_here = false;        ///< Guard's warden has found some to end.
  bool closed_by_signal = false;      ///< The daemon did not take the order to close, and got TERM instead.

  // How things stood when guard decided to end. The daemon's later records are of the stop that guard causes.
  std::optional<std::string> lapse{};
  bool ended = false;          ///< The command was still running.
  bool cancelled = false;      ///< Guard had just got TERM.
  bool daemon_ending = false;  ///< It was, by itself.
};

/// The last action.
struct GuardExit {
  int status = kExitFailure;
  std::string reason;
  bool from_command = false;  ///< Whether the status is the command's own.

  [[nodiscard]] LogLine last_message() const;
};

GuardExit outcome(const Course& course, const DaemonMonitor& daemon, const GuardSettings& guard);

}  // namespace mpid::guard
