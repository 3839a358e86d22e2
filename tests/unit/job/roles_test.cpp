#include "job/roles.hpp"

#include "base/wire.hpp"
#include "job/workload.hpp"
#include "sim/roles.hpp"
#include "unit/catch.hpp"

namespace mpid {
namespace {

Topology alike_hosts(int hosts, int ranks_per_host, bool in_turn) {
  std::vector<Identity> identities;
  identities.reserve(static_cast<std::size_t>(hosts) * ranks_per_host);
  for (int rank = 0; rank < hosts * ranks_per_host; ++rank)
    identities.push_back({std::to_string(1000 + (in_turn ? rank % hosts : rank / ranks_per_host)), "boot"});
  return find_topology(identities, 4);
}

TEST_CASE("no role but the root's grows with the number of hosts") {
  const Settings settings{.command = GENERATE(Command::kWatch, Command::kRun)};
  const bool in_turn = GENERATE(false, true);
  const auto largest_role = [&](int hosts) {
    const Topology topology = alike_hosts(hosts, 11, in_turn);
    std::size_t largest = 0;
    for_each_role(topology, settings, "start", [&](Rank rank, const Role& role) {
      if (rank != kRoot) largest = std::max(largest, wire::encode(role).size());
      if (!role.owners.empty())
        CHECK(campaign::Ownership(role.owners).masters().size() == topology.masters.size());
    });
    return largest;
  };
  CHECK(largest_role(100) == largest_role(3));
}

TEST_CASE("a worker takes inputs from its own master only") {
  const Settings settings{.command = Command::kRun};
  Workload worker(settings, 3, assign_roles(alike_hosts(2, 2, false), settings, "start").at(3));
  RankActions out;
  worker.start({}, out);
  CHECK_FALSE(worker.receive(kRoot, campaign::Assign{}, {}, out));
  CHECK_FALSE(worker.receive(2, campaign::Poll{}, {}, out));
  CHECK(worker.receive(2, campaign::Assign{}, {}, out));
}

}  // namespace
}  // namespace mpid
