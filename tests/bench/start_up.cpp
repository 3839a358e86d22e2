// start_up HOSTS RANKS_PER_HOST watch|run: does what the root does at the start of such a job, without MPI.
// Prints the bytes that it would send, and by how many bytes its peak memory grew.
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "base/wire.hpp"
#include "job/rank_core.hpp"
#include "mpi/bootstrap.hpp"
#include "sim/scenario.hpp"

namespace {

/// Unlike the figure of getrusage, this does not include the parent's memory from before the exec.
std::size_t peak_memory() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace mpid;
  ensure(argc == 4, "usage: start_up HOSTS RANKS_PER_HOST watch|run");
  const int ranks_per_host = std::atoi(argv[2]);
  Settings settings = sim::plain_scenario(1).settings;
  settings.command = std::string_view(argv[3]) == "run" ? Command::kRun : Command::kWatch;
  const std::size_t memory_before = peak_memory();

  std::vector<Identity> identities(static_cast<std::size_t>(std::atoi(argv[1])) * ranks_per_host);
  for (Rank rank = kRoot; rank < std::ssize(identities); ++rank)
    identities[rank] = {fmt::format("node{:05}", rank / ranks_per_host), std::string(36, 'b')};
  const Topology topology = find_topology(identities, settings.workers_per_master);

  std::size_t bytes = 0;
  Role own;
  for_each_role(topology, settings, "benchmark", [&](Rank rank, const Role& role) {
    if (rank == kRoot) own = role;
    if (rank != kRoot) bytes += wire::encode(RoleAssignment{settings, role}).size();
  });
  RankCore root({settings, own, kRoot, identities[kRoot], {}}, {});
  for (const RankAction& action : root.handle(RankTick{}, {})) {
    if (const auto* send = std::get_if<Send<Message>>(&action)) bytes += encode(send->message).size();
  }
  fmt::print("{} {}\n", bytes, peak_memory() - memory_before);
}
