#include <algorithm>

#include "sim/invariants.hpp"

namespace mpid::sim {
namespace {

/// When the daemon first made known that the command may not go on: by a failed generation, a verdict or its
/// exit.
Seconds first_bad_news(const JobHistory& history) {
  Seconds at =
      std::min(history.verdict_at.value_or(kForever), history.exit_code ? history.ended_at : kForever);
  for (const GenerationHistory& generation : history.generations) {
    if (!generation.record.passed) at = std::min(at, generation.ended_at);
  }
  return at;
}

/// When the daemon counts as silent at the latest. Before its first proof it also has the time that one may
/// take.
Seconds silent_by(const Scenario& scenario, const JobHistory& history) {
  const Seconds last_sign = history.signs_of_life.empty() ? Seconds{0} : history.signs_of_life.back();
  if (history.generations.empty())
    return last_sign + Seconds{65} + scenario.settings.local_probe_timeout + scenario.timeout();
  const Seconds last_proof = history.generations.back().ended_at;
  const Seconds last_heard = std::max(last_proof, last_sign);
  const Seconds lifetime =
      scenario.settings.interval * (1 + scenario.settings.jitter) + 2 * scenario.timeout() + Seconds{5};
  return std::min(last_heard + Seconds{65}, history.metrics.empty() ? kForever : last_proof + lifetime);
}

void check_command(World& world, const Scenario& scenario, const JobHistory& history,
                   const Expectations& expected) {
  const GuardHistory& guard = *history.guard;
  const bool proved = !history.generations.empty() && history.generations[0].record.passed;
  world.require(proved && *guard.command_started_at >= history.generations[0].ended_at,
                "the command starts only after the proof");
  world.require(guard.command_ended_at.has_value(), "guard does not exit before its command");
  if (!proved || !guard.command_ended_at) return;

  const Seconds allowed_until =
      std::min(*guard.command_ended_at, guard.command_stopped_at.value_or(kForever));
  world.require(allowed_until <= first_bad_news(history) + expected.slack(),
                "the command is stopped once the proof has lapsed");
  world.require(allowed_until <= silent_by(scenario, history) + expected.slack(),
                "the command is stopped once the daemon is silent");
  for (const Fault& fault : scenario.faults) {
    if (!expected.condemns(fault, 1) || expected.any_fault({FaultKind::kFrozen})) continue;
    const Seconds since = std::max(fault.at, history.generations[0].ended_at);
    world.require(allowed_until <= since + expected.time_to_notice() + expected.slack(),
                  "the command is stopped after a lasting fault");
  }
}

void check_status(World& world, const Scenario& scenario, const JobHistory& history,
                  const Expectations& expected) {
  const GuardHistory& guard = *history.guard;
  const guard::GuardExit& exit = *guard.exit;
  world.require(exit.from_command ? exit.status == guard.command_status
                                  : exit.status == (guard.command_started_at ? 70 : 65),
                "guard exits with the command's status, or else with that of the stage");
  const bool failed =
      std::ranges::any_of(history.verdicts, [](const Verdict& verdict) { return verdict.exit_code != 0; }) ||
      std::ranges::any_of(history.generations, [](const auto& each) { return !each.record.passed; });
  world.require(!failed || !exit.from_command, "a failed proof is never hidden behind the command's status");
  const bool both_signalled =
      expected.any_fault({FaultKind::kCancelled}) ||
      (expected.any_fault({FaultKind::kGuardSignalled}) && expected.any_fault({FaultKind::kSignalled}));
  world.require(!guard.command_stopped_at || !exit.from_command || both_signalled,
                "a command that guard has ended gives no status of its own, unless the job was cancelled");
  const bool daemon_stops =
      scenario.settings.max_generations || expected.any_fault({FaultKind::kSignalled, FaultKind::kCancelled});
  if (expected.healthy() && !daemon_stops) {
    world.require(!guard.command_stopped_at, "a healthy job's command is not stopped");
    world.require(exit.from_command || (expected.signalled() && !guard.command_started_at),
                  "a healthy job has its command's status");
  }
}

}  // namespace

void check_guard(World& world, const Scenario& scenario, const JobHistory& history) {
  const Expectations expected(scenario, history);
  const GuardHistory& guard = *history.guard;
  world.require(guard.exit.has_value(), "guard does not hang");
  if (!guard.exit) return;
  world.require(history.exit_code && history.ended_at <= guard.ended_at,
                "guard does not exit before its daemon");
  world.require(guard.records_kept == guard.records_sent, "guard keeps every record, and nothing else");
  // The daemon may end by itself, and then be told to, each time within the grace time and five seconds.
  const Seconds decided_at =
      guard.command_ended_at.value_or(std::min(first_bad_news(history), silent_by(scenario, history)));
  world.require(
      guard.ended_at <= decided_at + 2 * (scenario.settings.shutdown_grace + Seconds{5}) + expected.slack(),
      "guard exits soon after its command has ended, or cannot start");
  if (guard.command_started_at) check_command(world, scenario, history, expected);
  check_status(world, scenario, history, expected);
}

}  // namespace mpid::sim
