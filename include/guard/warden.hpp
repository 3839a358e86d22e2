// The core of a warden: the process that ends the command on one host, when it is told to, when its owner
// dies, or when its lease runs out. Guard has one, and so has each master of its daemon.
#pragma once

#include <set>

#include "base/core.hpp"
#include "guard/command_processes.hpp"
#include "job/guard_link.hpp"

namespace mpid::guard {

struct WardenSetup {
  int stop_signal = SIGTERM;
  Seconds grace{};
  /// Guard's own. It also waits for the command's launchers, which write no data but can start more tasks.
  bool beside_guard = false;

  auto fields() { return std::tie(stop_signal, grace, beside_guard); }
};

struct OwnerGone {};
/// Answers FindProcesses.
struct ProcessesFound {
  std::vector<CommandProcess> processes;
  /// Several wardens may share a host, and the command must get its stop signal from only one.
  bool first_on_host = true;
};

struct FindProcesses {};
struct SignalProcess {
  ProcessId process;
  int number = 0;
};
struct WardenExit {};

class Warden {
 public:
  using Event = std::variant<Tick, ExtendLease, EndCommand, ReleaseCommand, OwnerGone, ProcessesFound>;
  using Action = std::variant<FindProcesses, SignalProcess, CommandGone, WardenExit>;

  explicit Warden(WardenSetup setup) : setup_(setup) {}

  /// Give it a Tick after every batch of other events.
  [[nodiscard]] std::vector<Action> handle(const Event& event, Instant now);
  [[nodiscard]] Instant next_tick() const { return ending() ? look_at_ : lease_ends_at_.value_or(kNever); }

 private:
  [[nodiscard]] bool ending() const { return kill_at_ != kNever; }
  void begin_ending(Instant now);
  void signal(const ProcessesFound& found, Instant now, std::vector<Action>& out);
  void judge(const ProcessesFound& found, Instant now, std::vector<Action>& out);

  WardenSetup setup_;
  std::optional<Instant> lease_ends_at_;
  Instant kill_at_ = kNever;
  Instant look_at_ = kNever;
  Seconds pause_{};
  std::set<ProcessId> told_;
  int empty_looks_ = 0;
  CommandGone report_;
  bool reported_ = false;
  bool owner_gone_ = false;
  bool released_ = false;
};

}  // namespace mpid::guard
