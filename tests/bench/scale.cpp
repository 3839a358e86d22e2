// scale HOSTS: prints the phases, messages and file-system calls of one simulated renewal at default
// settings, and then the calls of an audit.
#include <fmt/format.h>

#include <cstdlib>

#include "base/ensure.hpp"
#include "sim/job.hpp"

int main(int argc, char** argv) {
  using namespace mpid;
  ensure(argc == 2, "usage: scale HOSTS");
  const auto job = [&](Generation renewals) {
    sim::Scenario scenario = sim::plain_scenario(std::atoi(argv[1]));
    scenario.settings.max_generations = renewals;
    sim::JobHistory history = sim::simulate(scenario).history;
    ensure(history.exit_code == 0, "the simulated job passes");
    return history;
  };
  // The difference leaves out the start-up and the stop.
  const sim::JobHistory one = job(1);
  const sim::JobHistory two = job(2);
  // With fixed delays no race is repeated by chance.
  sim::Scenario audit = sim::plain_scenario(std::atoi(argv[1]));
  audit.settings.command = Command::kAudit;
  audit.pace = sim::Pace::kFixed;
  audit.message_delay = Seconds{0};
  const sim::JobHistory audited = sim::simulate(audit).history;
  ensure(audited.exit_code == 0, "the simulated audit passes");
  fmt::print("{} {} {} {}\n", two.most_phases, two.proof_messages - one.proof_messages,
             two.disk_calls - one.disk_calls, audited.disk_calls);
}
