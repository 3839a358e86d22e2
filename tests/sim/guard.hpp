// A simulated guard: the real GuardCore, with models of its keepers and of the pipes to and from the daemon.
// It reads the very bytes that the daemon's root would write.
#pragma once

#include "sim/command.hpp"
#include "sim/job.hpp"

namespace mpid::sim {

class GuardProcess final : public Process {
 public:
  explicit GuardProcess(Job& job);

  void daemon_wrote(const std::string& line);
  void daemon_exited(int exit_code);
  /// TERM for guard alone.
  void terminate(Seconds at);
  /// TERM for each process of its host and for each task, within `spread`.
  void cancel(Seconds spread);
  GuardedTasks& tasks() { return tasks_; }

 private:
  Instant tick() override;
  void handle(guard::Event event);
  void receive(Seconds at, guard::Event event);
  void through_pipe(guard::Event event);
  void terminate_daemon();

  Job& job_;
  GuardHistory& history_;
  GuardSettings settings_;
  guard::GuardCore core_;
  GuardedTasks tasks_;
  WardenProcess warden_;
  Seconds last_arrival_{};
  Seconds last_order_arrival_{};
};

}  // namespace mpid::sim
