#include "proof/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace mpid {
namespace {

std::vector<std::vector<Rank>> ranks_by_host(const std::vector<Identity>& identities) {
  std::vector<std::vector<Rank>> hosts;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> known;
  Rank rank = kRoot;
  for (const Identity& identity : identities) {
    std::size_t host = hosts.size();
    if (identity.error.empty())
      host = known.try_emplace({identity.name, identity.boot_id}, host).first->second;
    if (host == hosts.size()) hosts.emplace_back();
    hosts[host].push_back(rank++);
  }
  return hosts;
}

/// Enough masters to keep each at its quota of workers, as long as that leaves each about two.
std::size_t masters_among(std::size_t ranks, std::uint64_t workers_per_master) {
  const std::size_t others = ranks - 1;
  if (others <= workers_per_master) return 1;
  const std::size_t wanted = (others + workers_per_master - 1) / workers_per_master;
  return std::max<std::size_t>(1, std::min(wanted, others / 3));
}

}  // namespace

std::uint32_t Topology::workers() const {
  std::size_t count = 0;
  for (const MasterRole& master : masters) count += master.workers.size();
  return static_cast<std::uint32_t>(count);
}

Topology find_topology(const std::vector<Identity>& identities, std::uint64_t workers_per_master) {
  Topology topology;
  for (const std::vector<Rank>& ranks : ranks_by_host(identities)) {
    const std::size_t first = topology.masters.size();
    const std::size_t masters = masters_among(ranks.size(), workers_per_master);
    for (std::size_t i = 0; i < masters; ++i) {
      topology.masters.push_back({ranks[i], topology.hosts, identities[ranks[i]].name, {}});
    }
    for (std::size_t i = masters; i < ranks.size(); ++i) {
      topology.masters[first + i % masters].workers.push_back(ranks[i]);
    }
    ++topology.hosts;
  }
  std::sort(topology.masters.begin(), topology.masters.end(),
            [](const MasterRole& a, const MasterRole& b) { return a.rank < b.rank; });
  return topology;
}

std::string rehearsal_name(Rank rank, std::uint32_t hosts) {
  return fmt::format("rehearsal-{}", static_cast<std::uint32_t>(rank) % hosts);
}

}  // namespace mpid
