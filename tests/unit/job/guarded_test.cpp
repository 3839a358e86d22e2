// What guard makes of each way in which a job can end, in the simulator.
#include "guard/daemon.hpp"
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
  CHECK(simulation.history.guard->exit->reason.ends_with(reason));
  CHECK(simulation.history.guard->exit->reason.starts_with("unproved since 1970-01-01 00:01:") ==
        (status == 70));
}

TEST_CASE("guard knows of a failed proof from its record, without waiting for the verdict") {
  Scenario scenario = plain_scenario(2);
  scenario.settings.max_generations.reset();
  scenario.guarded = {.length = Seconds{200}};
  scenario.faults = {{FaultKind::kLocksDropped, Seconds{90}}};
  const std::string records = simulate(scenario, false).history.guard->records_sent;
  const std::size_t failed = records.find(R"("passed":false)");
  REQUIRE(failed != std::string::npos);
  const std::size_t line_end = records.find('\n', failed);

  guard::DaemonMonitor daemon(scenario.settings, {.command = {"./application"}, .launcher = {"mpiexec"}}, {});
  daemon.read(records.substr(0, line_end), {});
  CHECK_FALSE(daemon.failure());
  daemon.read("\n", {});
  CHECK(daemon.failure());
  CHECK_FALSE(daemon.has_verdict());
}

TEST_CASE("a command that starts after the closing proof of a cancelled job has no status of its own") {
  Scenario scenario = plain_scenario(2);
  scenario.settings.max_generations.reset();
  scenario.guarded = {.length = Seconds{1}, .ignores_term = true};
  scenario.faults = {{.kind = FaultKind::kGuardStopped, .at = Seconds{0.001}, .length = Seconds{50}},
                     {.kind = FaultKind::kCancelled, .at = Seconds{5}}};
  scenario.pace = Pace::kFixed;
  const Simulation simulation = simulate(scenario, true);
  INFO(simulation.trace);
  REQUIRE(simulation.history.guard->command_started_at > simulation.history.verdict_at);
  CHECK(simulation.history.guard->exit->status == 70);
}

Scenario guarded_for_an_hour(std::vector<Fault> faults) {
  Scenario scenario = plain_scenario(2);
  scenario.settings.max_generations.reset();
  scenario.guarded = {.length = Seconds{3600}, .ignores_term = true};
  scenario.faults = std::move(faults);
  return scenario;
}

long whole_seconds(const std::optional<Seconds>& at) { return std::lround(at.value().count()); }

TEST_CASE("when every rank freezes and guard is stopped, each warden acts 40 s after its last lease began") {
  const Simulation simulation = simulate(
      guarded_for_an_hour({{.kind = FaultKind::kFrozen, .at = Seconds{31}, .rank = 0},
                           {.kind = FaultKind::kFrozen, .at = Seconds{31}, .rank = 1},
                           {.kind = FaultKind::kGuardStopped, .at = Seconds{31}, .length = Seconds{1000}}}));
  REQUIRE(simulation.broken.empty());
  for (const auto& [host, task] : simulation.history.guard->tasks) {
    CHECK(whole_seconds(task.stopped_at) == 30 + 40);
    CHECK(whole_seconds(task.ended_at) == 30 + 40 + 10);
  }
  CHECK(simulation.history.guard->exit->status == 70);
  CHECK(simulation.history.killed);
}

TEST_CASE("a command outlasts a cut of 26 s, and a stopped guard") {
  const Fault fault =
      GENERATE(Fault{.kind = FaultKind::kCut, .at = Seconds{11.9}, .rank = 1, .length = Seconds{26}},
               Fault{.kind = FaultKind::kGuardStopped, .at = Seconds{10}, .length = Seconds{1000}});
  const Simulation simulation = simulate(guarded_for_an_hour({fault}));
  REQUIRE(simulation.broken.empty());
  CHECK(simulation.history.guard->exit->status == 0);
}

TEST_CASE("a rank that runs once in a time T stretches its deadlines by T / 0.25 s at most") {
  const Seconds period{GENERATE(0.33, 1.0)};
  Scenario scenario = plain_scenario(2);
  scenario.settings.probe_timeout = Seconds{2};
  scenario.faults = {{.kind = FaultKind::kStarved, .at = Seconds{10}, .length = period},
                     {.kind = FaultKind::kCallHangs, .at = Seconds{10}, .hosts = 0b10}};
  const GenerationHistory renewal = simulate(scenario).history.generations.at(1);
  CHECK(renewal.record.errors.at(0).category == Category::kTimeout);
  // One more turn notices the deadline, and another takes the answer to the question that follows it.
  CHECK(renewal.ended_at - renewal.began_at <= Seconds{2} * (period / Seconds{0.25}) + 2 * period);
}

}  // namespace
}  // namespace mpid::sim
