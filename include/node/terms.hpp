// What follows from a job's settings and roles, and is the same on every rank.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "node/settings.hpp"
#include "proof/charter.hpp"
#include "proof/life_cycle.hpp"
#include "proof/topology.hpp"

namespace mpid {

/// What the root tells each rank once roles are dealt.
struct Role {
  std::string start_id{};
  std::uint32_t hosts = 0;
  std::uint32_t masters = 0;
  MasterRole master{};  ///< The rank's own entry, or its master's without the list of workers.
  std::string root_host{};
  std::vector<MasterRole> all_masters{};  ///< For the root, and for the masters of a campaign.

  auto fields() { return std::tie(start_id, hosts, masters, master, root_host, all_masters); }
};

/// By rank.
std::vector<Role> cast_roles(const Topology& topology, const Settings& settings, const std::string& start_id);

/// The deadline of a generation. Under `run` it must leave the lease time for another heartbeat.
Seconds generation_timeout(const Settings& settings);
Seconds silence_limit(const Settings& settings);
Charter draw_up_charter(const Settings& settings, const Role& role);
Family family_of(Rank rank, const Role& role);

/// Why the job cannot start with these roles, if so.
std::optional<Error> obstacle(const Settings& settings, const Topology& topology);
/// What the user should know about these settings before the job begins.
std::vector<std::string> cautions(const Settings& settings, const Topology& topology);

}  // namespace mpid
