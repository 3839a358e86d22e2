// scale HOSTS: prints the phases, messages and file-system calls of one simulated renewal at default
// settings.
#include <fmt/core.h>

#include <cstdlib>

#include "base/ensure.hpp"
#include "sim/world.hpp"

int main(int argc, char** argv) {
  using namespace mpid;
  ensure(argc == 2, "usage: scale HOSTS");
  const auto job = [&](Generation renewals) {
    sim::Scenario scenario = sim::plain_scenario(std::atoi(argv[1]));
    scenario.settings.max_generations = renewals;
    sim::History history = sim::simulate(scenario);
    ensure(history.exit_code == 0, "the simulated job passes");
    return history;
  };
  // The difference leaves out the start-up and the stop.
  const sim::History one = job(1);
  const sim::History two = job(2);
  fmt::print("{} {} {}\n", two.most_phases, two.proof_messages - one.proof_messages,
             two.disk_calls - one.disk_calls);
}
