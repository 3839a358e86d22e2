#include "sim/examples.hpp"

#include "sim/trace.hpp"

namespace mpid::sim {
namespace {

/// Two hosts and one kind of lock. A message takes 1 ms, and a batch of calls 10 ms.
Scenario small(Scenario scenario, std::vector<Fault> faults = {}) {
  scenario.settings.locks = {LockKind::kFlock};
  scenario.settings.jitter = 0;
  scenario.settings.campaign.memory_limit.reset();
  scenario.pace = Pace::kFixed;
  scenario.message_delay = Seconds{0.001};
  scenario.disk_delay = scenario.store_delay = Seconds{0.01};
  scenario.faults = std::move(faults);
  return scenario;
}

std::map<std::string, Scenario> make_examples() {
  constexpr std::uint64_t kSecondHost = 0b10;
  Scenario once = plain_scenario(2);
  once.settings.max_generations = 1;
  Scenario requiring = once;
  requiring.settings.guarantees = {Guarantee::kFreshData};
  Scenario with_workers = plain_campaign(2);
  with_workers.settings.command = Command::kWatch;
  Scenario guarded = plain_scenario(2);
  guarded.settings.max_generations.reset();
  guarded.guarded = {.length = Seconds{3600}, .ignores_term = true};
  Scenario short_job = guarded;
  short_job.guarded = {.length = Seconds{5}};
  return {
      {"01-start-up-and-renewal", small(once)},
      {"02-local-locks", small(once, {{FaultKind::kLocalLocks}})},
      {"03-dropped-lock", small(once, {{FaultKind::kLocksDropped, Seconds{30}, kSecondHost}})},
      {"04-hung-call", small(once, {{.kind = FaultKind::kCallHangs,
                                     .at = Seconds{30},
                                     .hosts = kSecondHost,
                                     .call = SystemCall::kUnlock}})},
      {"05-shutdown", small(with_workers, {{.kind = FaultKind::kSignalled, .at = Seconds{10}, .rank = 3}})},
      {"06-silent-root", small(once, {{.kind = FaultKind::kFrozen, .at = Seconds{10}}})},
      {"07-suspension",
       small(once, {{.kind = FaultKind::kSuspended, .at = Seconds{60.147}, .length = Seconds{3600}}})},
      {"08-guard", small(guarded, {{FaultKind::kLocalLocks, Seconds{30}, kSecondHost}})},
      {"09-campaign", small(plain_campaign(2))},
      {"10-stale-cache", small(requiring, {{.kind = FaultKind::kBrokenGuarantee, .hosts = kSecondHost}})},
      {"11-closing-proof", small(short_job)},
      {"12-cut-off-host",
       small(guarded, {{.kind = FaultKind::kCut, .at = Seconds{10}, .rank = 1, .length = kForever}})},
  };
}

}  // namespace

const std::map<std::string, Scenario>& examples() {
  static const std::map<std::string, Scenario> kExamples = make_examples();
  return kExamples;
}

Simulation simulate_example(const std::string& name) {
  const Scenario& scenario = examples().at(name);
  // Input 0 yields 1 and 2. Input 1 crashes, and 2 yields 0 again.
  const Target target{{{{1, 2}}, {{}, campaign::FindingKind::kCrash}, {{0}}}};
  Simulation simulation = simulate(scenario, true, target);
  // The first example shows a start-up that passes. The others leave that out.
  const std::size_t passed = simulation.trace.find("generation 0 passed");
  if (name != examples().begin()->first && passed != std::string::npos) {
    simulation.trace.erase(0, simulation.trace.rfind('\n', passed) + 1);
  }
  simulation.trace.insert(0, describe(scenario));
  return simulation;
}

}  // namespace mpid::sim
