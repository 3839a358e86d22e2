// The core of `guard`: when the command starts and ends, and when guard itself may exit.
//
// Guard launches the daemon, a `watch` job, and reads its records. The command runs only while they show that
// the proof holds.
#pragma once

#include <variant>

#include "base/core.hpp"
#include "guard/outcome.hpp"
#include "guard/signal_relay.hpp"

namespace mpid::guard {

/// Some bytes of the daemon's standard output.
struct DaemonOutput {
  std::string bytes;
};
/// It comes after all output of the daemon.
struct DaemonExited {
  ProcessExit exit;
};
/// Its first process.
struct CommandExited {
  ProcessExit exit;
};
/// All that descended from that has ended too. It may come more than once.
struct OrphansExited {};

struct StartCommand {};
struct SignalCommand {
  int number = 0;
  bool only_outside_group = false;  ///< Guard's process group has had it, which the command may have left.
};
/// Guard is to take a signal's default action, so that a shell sees the job stop.
struct SuspendGuard {
  int number = 0;
};
/// Sends the launcher TERM, and KILL after `daemon_grace`.
struct TerminateDaemon {};
/// Whole lines for the metrics file.
struct AppendRecords {
  std::string lines;
};

using Event =
    std::variant<Tick, DaemonOutput, DaemonExited, CommandExited, OrphansExited, CommandGone, SignalCaught>;
using Action = std::variant<StartCommand, SignalCommand, SuspendGuard, WardenOrder, GuardOrder,
                            TerminateDaemon, AppendRecords, LogLine, GuardExit>;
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
    kNew,
    kAwaitingProof,
    kCommandRunning,
    kEnding,          ///< The command's processes are ended on every host, and then the daemon closes.
    kAwaitingLeases,  ///< Of the hosts that have not confirmed it.
  };

  void note_signal(int number, Instant now);
  void relay_signals(Instant now, Actions& out);
  void advance(Instant now, Actions& out);
  void watch_proof(Instant now, Actions& out);
  void start_command(Instant now, Actions& out);
  bool awaits_orphans(Instant now);
  void begin_ending(Instant now, Actions& out);
  void await_ends(Instant now, Actions& out);
  [[nodiscard]] bool just_terminated(Instant now) const;
  [[nodiscard]] Instant terminate_daemon_at() const;
  /// Until no host can run the command any longer. None if that may never be.
  [[nodiscard]] std::optional<Seconds> time_for_leases() const;

  const Settings& settings_;
  const GuardSettings& guard_;
  DaemonMonitor daemon_;
  SignalRelay relay_;
  Course course_;
  State state_ = State::kNew;
  Instant keepalive_at_ = kNever;
  std::optional<Instant> terminated_at_;  // When guard last got TERM.
  bool asked_to_stop_ = false;
  bool orphans_exited_ = false;
  Instant orphans_deadline_ = kNever;

  Instant ending_since_ = kNever;
  bool daemon_silent_ = false;
  Instant command_deadline_ = kNever;
  Instant daemon_deadline_ = kNever;  // Set when it is terminated.
  Instant leases_over_at_ = kNever;
};

}  // namespace mpid::guard
