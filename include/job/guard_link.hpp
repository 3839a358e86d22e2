// What ties a daemon to the guard that has launched it, and to the warden on each of its hosts.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <variant>

#include "base/time.hpp"

namespace mpid {

/// Guard passes its GuardLink to the daemon by this flag, as MARK,SIGNAL.
inline constexpr std::string_view kGuardLinkFlag = "--guard-link";

struct GuardLink {
  std::string mark{};   ///< Random. The command's processes have it in their environment.
  int stop_signal = 0;  ///< 0 if the daemon only observes, and so has no wardens.

  auto fields() { return std::tie(mark, stop_signal); }
};

/// Guard writes these to the launcher's standard input, which leads to the root's.
enum class GuardOrder : char {
  kHello = 'h',
  kRunning = 'r',    ///< The command has been started.
  kAlive = 'a',      ///< From the first on, the job fails if they stop.
  kSignalled = 's',  ///< The whole job has got a signal, so the one that the ranks get is no reason to stop.
  kClose = 'c',      ///< The command is over, or will never start.
};

// To a warden.

/// The command may run on this host for that long from now.
struct ExtendLease {
  Seconds length{};
  auto fields() { return std::tie(length); }
};
struct EndCommand {};
/// What is left of the command may outlive the warden's owner.
struct ReleaseCommand {};
using WardenOrder = std::variant<ExtendLease, EndCommand, ReleaseCommand>;

/// From a warden: no process of the command is left on its host.
struct CommandGone {
  bool signalled = false;  ///< It had to signal some.
  bool lapsed = false;     ///< It acted because the lease had run out.
  auto fields() { return std::tie(signalled, lapsed); }
};

}  // namespace mpid
