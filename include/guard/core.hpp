// The core of `guard`: when the command starts and ends, and whose exit status counts.
//
// Guard launches the daemon, a `watch` job, and reads its records. The command runs only while they show that
// the proof holds.
#pragma once

#include <variant>

#include "base/core.hpp"
#include "guard/daemon.hpp"

namespace mpid::guard {

/// Some bytes of the daemon's standard output.
struct DaemonOutput {
  std::string bytes;
};
/// It comes after all output of the daemon.
struct DaemonExited {
  ProcessExit exit;
};
struct CommandExited {
  ProcessExit exit;
};
struct SignalCaught {
  int number = 0;
  bool from_terminal = false;
};

enum class Child : std::uint8_t { kCommand, kDaemon };

struct StartCommand {};
/// Sends the child its stop signal, and SIGKILL to its whole process tree after the grace time.
struct StopChild {
  Child child;
};
struct SignalChild {
  Child child;
  int number = 0;
};
/// Whole lines for the metrics file.
struct AppendRecords {
  std::string lines;
};
/// The last action.
struct GuardExit {
  int status = kExitFailure;
  std::string reason;
  bool from_command = false;  ///< Whether the status is the command's own.

  [[nodiscard]] LogLine last_message() const;
};

using Event = std::variant<Tick, DaemonOutput, DaemonExited, CommandExited, SignalCaught>;
using Action = std::variant<StartCommand, StopChild, SignalChild, AppendRecords, LogLine, GuardExit>;
using Actions = std::vector<Action>;

class GuardCore {
 public:
  /// The daemon has just been launched. Both settings must outlive the core.
  GuardCore(const Settings& settings, const GuardSettings& guard, Now now);

  /// Give it a Tick after every batch of other events.
  [[nodiscard]] Actions handle(Event event, Now now);
  [[nodiscard]] Instant next_tick() const;

 private:
  enum class State : std::uint8_t {
    kAwaitingProof,
    kCommandRunning,
    kStoppingCommand,
    kAwaitingDaemon,  ///< It is ending by itself. A signal would make srun kill it before it has its verdict
                      ///< out.
    kStoppingDaemon,
  };

  void advance(Instant now, Actions& out);
  void end_daemon(Instant now, Actions& out);
  void stop_daemon(Instant now, Actions& out);
  [[nodiscard]] GuardExit exit_before_start() const;
  [[nodiscard]] GuardExit exit_after_start() const;

  const Settings& settings_;
  const std::string& command_;  // Its first word.
  DaemonMonitor daemon_;
  State state_ = State::kAwaitingProof;
  Instant deadline_ = kNever;
  Instant repeat_term_at_ = kNever;
  bool started_ = false;
  bool asked_to_stop_ = false;
  std::optional<ProcessExit> command_exit_;

  // How things stood when guard decided to end. The daemon's later records are of the stop that guard causes.
  std::optional<std::string> lapse_;
  bool daemon_signalled_ = false;
  bool bad_launcher_ = false;
};

}  // namespace mpid::guard
