// All roles of a job at once, by rank.
#pragma once

#include "job/roles.hpp"

namespace mpid {

inline std::vector<Role> assign_roles(const Topology& topology, const Settings& settings,
                                      const std::string& start_id) {
  std::vector<Role> roles(topology.masters.size() + topology.workers());
  for_each_role(topology, settings, start_id, [&](Rank rank, const Role& role) { roles.at(rank) = role; });
  return roles;
}

}  // namespace mpid
