// simulate FIRST COUNT: runs the seeds from FIRST on, and prints the trace of the first that breaks a
// promise. simulate SEED:        prints the trace of one seed.
#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "sim/invariants.hpp"

namespace mpid::sim {
namespace {

int replay(std::uint64_t seed) {
  const Scenario scenario = random_scenario(seed);
  const History history = simulate(scenario, true);
  fmt::print("{}{}", scenario.text(), history.trace);
  const std::vector<std::string> broken = violations(scenario, history);
  for (const std::string& promise : broken) fmt::print("BROKEN in seed {}: {}\n", seed, promise);
  return broken.empty() ? 0 : 1;
}

int sweep(std::uint64_t first, std::uint64_t count) {
  std::map<std::string_view, std::uint64_t> endings;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Scenario scenario = random_scenario(seed);
    const History history = simulate(scenario);
    if (!violations(scenario, history).empty()) return replay(seed), 1;
    if (history.verdicts.empty()) {
      ++endings["no verdict, since the root froze"];
    } else {
      const Verdict& verdict = history.verdicts[0];
      ++endings[verdict.errors.empty() ? name(verdict.stop_reason) : name(verdict.errors[0].category)];
    }
  }
  for (const auto& [ending, times] : endings) fmt::print("{:8}  {}\n", times, ending);
  fmt::print("{} seeds kept every promise\n", count);
  return 0;
}

}  // namespace
}  // namespace mpid::sim

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 1) return mpid::sim::replay(std::stoull(words[0]));
  if (words.size() == 2) return mpid::sim::sweep(std::stoull(words[0]), std::stoull(words[1]));
  fmt::print(stderr, "usage: simulate SEED | simulate FIRST COUNT\n");
  return 64;
}
