// `simulate FIRST COUNT` runs the seeds from FIRST on, and prints the trace of the first that breaks a
// promise. `simulate SEED` prints the trace of one seed. With `site` in front, both simulate a site with
// witnesses. `simulate NAME` prints the trace of an example in tests/traces, without its comments.
#include <fmt/ranges.h>

#include "sim/examples.hpp"
#include "sim/trace.hpp"
#include "sim/witness_site.hpp"

namespace mpid::sim {
namespace {

int print(const Simulation& simulation) {
  fmt::print("{}", simulation.trace);
  return simulation.broken.empty() ? 0 : 1;
}

int replay(std::uint64_t seed) {
  const Scenario scenario = random_scenario(seed);
  fmt::print("{}", describe(scenario));
  if (const auto& command = scenario.guarded) {
    fmt::print("guard on host {}; {:g} s; orders arrive: {}; leaves tasks: {}; only observes: {}\n",
               scenario.launcher_host, command->length.count(), command->orders_arrive, command->leaves_tasks,
               command->on_failure == OnFailure::kWarn);
  }
  for (const Fault& fault : scenario.faults)
    fmt::print("at {:.6f} s: {}\n", fault.at.count(), describe(fault));
  const Simulation simulation = simulate(scenario, true);
  const int status = print(simulation);
  for (const std::string& promise : simulation.broken)
    fmt::print("seed {} breaks the promise: {}\n", seed, promise);
  return status;
}

std::string_view ending_of(const JobHistory& history) {
  if (history.verdicts.empty()) return "no verdict";
  const Verdict& verdict = history.verdicts[0];
  return verdict.errors.empty() ? name(verdict.stop_reason) : name(verdict.errors[0].category);
}

int sweep(std::uint64_t first, std::uint64_t count) {
  constexpr std::array kCommands{"watch", "check", "run", "audit", "guard"};
  std::map<std::string_view, std::array<std::uint64_t, kCommands.size()>> endings;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Scenario scenario = random_scenario(seed);
    const Simulation simulation = simulate(scenario);
    if (!simulation.broken.empty()) return replay(seed), 1;
    ++endings[ending_of(simulation.history)].at(
        scenario.guarded ? 4 : static_cast<std::size_t>(scenario.settings.command));
  }
  fmt::print("{:>8}\n", fmt::join(kCommands, ""));
  for (const auto& [ending, times] : endings) fmt::print("{:8}  {}\n", fmt::join(times, ""), ending);
  fmt::print("{} seeds kept every promise\n", count);
  return 0;
}

int replay_site(std::uint64_t seed) {
  const SiteSimulation simulation = simulate(random_site(seed), seed, true);
  fmt::print("{}", simulation.trace);
  for (const std::string& promise : simulation.broken)
    fmt::print("site {} breaks the promise: {}\n", seed, promise);
  return simulation.broken.empty() ? 0 : 1;
}

int sweep_sites(std::uint64_t first, std::uint64_t count) {
  std::map<std::string_view, std::uint64_t> endings;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const SiteSimulation simulation = simulate(random_site(seed), seed);
    if (!simulation.broken.empty()) return replay_site(seed), 1;
    for (const JobHistory& job : simulation.jobs) {
      const Verdict& verdict = job.verdicts.at(0);
      ++endings[!verdict.errors.empty()         ? ending_of(job)
                : verdict.cluster_lock_verified ? "verified"
                                                : "unverified"];
    }
  }
  for (const auto& [ending, jobs] : endings) fmt::print("{:8}  {}\n", jobs, ending);
  fmt::print("{} sites kept every promise\n", count);
  return 0;
}

}  // namespace
}  // namespace mpid::sim

int main(int argc, char** argv) {
  using namespace mpid::sim;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "site") return replay_site(std::stoull(words[1]));
  if (words.size() == 3 && words[0] == "site")
    return sweep_sites(std::stoull(words[1]), std::stoull(words[2]));
  if (words.size() == 1 && examples().contains(words[0])) return print(simulate_example(words[0]));
  if (words.size() == 1) return replay(std::stoull(words[0]));
  if (words.size() == 2) return sweep(std::stoull(words[0]), std::stoull(words[1]));
  fmt::print(stderr, "usage: simulate [site] SEED | simulate [site] FIRST COUNT | simulate NAME\n");
  return 64;
}
