// A simulated guard: the real GuardCore, with models of its command, its keepers and the pipe from the
// daemon. It reads the very bytes that the daemon's root would write.
#pragma once

#include "sim/job.hpp"
#include "sim/process.hpp"

namespace mpid::sim {

class GuardProcess final : public Process {
 public:
  explicit GuardProcess(Job& job);

  void daemon_wrote(const std::string& line);
  void daemon_exited(int exit_code);
  void terminate(Seconds at);

 private:
  Instant tick() override;
  void handle(guard::Event event);
  void through_pipe(guard::Event event);
  void signal(guard::Child child, int number, bool as_stop);
  void end_command(ProcessExit exit);

  Job& job_;
  GuardHistory& history_;
  GuardSettings settings_{.command = {"./application"}, .launcher = {"mpiexec"}};
  guard::GuardCore core_;
  Seconds last_arrival_{};
};

}  // namespace mpid::sim
