// What guard makes of each way in which a job can end, in the simulator.
#include "sim/job.hpp"
#include "unit/catch.hpp"

namespace mpid::sim {
namespace {

TEST_CASE("guard exits with the command's status only if the proof held for as long as the command ran") {
  struct Row {
    Fault fault;
    int status;
    const char* reason;
  };
  const Seconds running{90};
  const auto [fault, status, reason] = GENERATE_COPY(values<Row>({
      {{FaultKind::kBrokenGuarantee}, 3, "./application exited with status 3"},
      {{.kind = FaultKind::kSuspended, .at = running, .length = Seconds{3600}},
       3,
       "./application exited with status 3"},
      {{FaultKind::kLocalLocks}, 65, "the proof failed (not_excluded), so ./application was never started"},
      {{FaultKind::kGuardSignalled}, 65, "stopped by a signal, so ./application was never started"},
      {{FaultKind::kLocksDropped, running}, 70, "the proof failed (lock_lost), so ./application was ended"},
      {{FaultKind::kSignalled, running}, 70, "the daemon stopped (signal), so ./application was ended"},
      {{FaultKind::kGuardSignalled, running}, 143, "./application died of signal 15 (Terminated)"},
      {{FaultKind::kCancelled, running}, 143, "./application died of signal 15 (Terminated)"},
      {{FaultKind::kKilled, running},
       70,
       "the daemon gave no verdict: its launcher mpiexec exited with status 137, so ./application was ended"},
  }));
  Scenario scenario = plain_scenario(3);
  scenario.settings.max_generations.reset();
  scenario.guarded = {.length = Seconds{200}, .status = 3};
  scenario.faults = {fault};
  const Simulation simulation = simulate(scenario, true);
  INFO(simulation.trace);
  REQUIRE(simulation.broken.empty());
  CHECK(simulation.history.guard->exit->status == status);
  CHECK(simulation.history.guard->exit->reason == reason);
}

TEST_CASE("when every rank freezes, guard stops the command 65 s after the last record") {
  Scenario scenario = plain_scenario(2);
  scenario.guarded = {.length = Seconds{3600}};
  scenario.faults = {{.kind = FaultKind::kFrozen, .at = Seconds{30}, .rank = 0},
                     {.kind = FaultKind::kFrozen, .at = Seconds{30}, .rank = 1}};
  const Simulation simulation = simulate(scenario);
  REQUIRE(simulation.broken.empty());
  const GuardHistory& guard = *simulation.history.guard;
  CHECK(std::lround(guard.command_stopped_at.value().count()) == 25 + 65);
  CHECK(guard.exit->status == 70);
  CHECK(simulation.history.killed);
}

}  // namespace
}  // namespace mpid::sim
