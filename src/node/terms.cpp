#include "node/terms.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "proof/conductor.hpp"

namespace mpid {

std::vector<Role> cast_roles(const Topology& topology, const Settings& settings,
                             const std::string& start_id) {
  std::vector<Role> roles(topology.masters.size() + topology.workers());
  for (const MasterRole& master : topology.masters) {
    Role role{.start_id = start_id,
              .hosts = topology.hosts,
              .masters = static_cast<std::uint32_t>(topology.masters.size()),
              .master = {master.rank, master.host, master.host_name, {}},
              .root_host = topology.masters.front().host_name};
    for (const Rank worker : master.workers) roles.at(worker) = role;
    role.master = master;
    if (master.rank == kRoot || settings.command == Command::kRun) role.all_masters = topology.masters;
    roles.at(master.rank) = std::move(role);
  }
  return roles;
}

Seconds generation_timeout(const Settings& settings) {
  if (settings.command != Command::kRun) return settings.probe_timeout;
  return std::min(settings.probe_timeout, settings.campaign.lease_ttl / 3);
}

Seconds silence_limit(const Settings& settings) {
  return std::max(kShortestSilence, generation_timeout(settings));
}

Charter draw_up_charter(const Settings& settings, const Role& role) {
  const bool once = settings.command == Command::kCheck;
  return {.policy = {settings.epoch, once ? Seconds{0} : settings.interval, settings.jitter},
          .start_id = role.start_id,
          .timeout = generation_timeout(settings),
          .ring = {role.hosts, role.masters, settings.max_contenders},
          .kinds = settings.locks,
          .require_cross_host = settings.require_cross_host,
          .require_fresh_data = settings.require_fresh_data,
          .rehearsal = settings.rehearse > 0,
          .survey = once};
}

Family family_of(Rank rank, const Role& role) {
  const MasterRole& master = role.master;
  Family family{.self = {rank, master.host_name, rank != master.rank}};
  if (family.self.is_worker) {
    family.parent = {master.rank, master.host_name};
    return family;
  }
  for (const Rank worker : master.workers) family.children.push_back({worker, master.host_name, true});
  if (rank != kRoot) {
    family.parent = {kRoot, role.root_host};
    return family;
  }
  for (const MasterRole& other : role.all_masters) {
    if (other.rank != kRoot) family.children.push_back({other.rank, other.host_name});
  }
  return family;
}

std::optional<Error> obstacle(const Settings& settings, const Topology& topology) {
  if (settings.command == Command::kRun && topology.workers() == 0) {
    return Error{
        .stage = Stage::kSettings,
        .category = Category::kUsage,
        .detail = fmt::format("run has no worker: the first rank of each host is a master, so start more "
                              "ranks than hosts, as in `mpiexec -n {} symcc-mpid run ...`",
                              2 * topology.hosts)};
  }
  if (!settings.probe && (settings.require_cross_host || settings.require_fresh_data)) {
    return Error{.stage = Stage::kStartup,
                 .category = Category::kSingleHost,
                 .detail = "--require asks for a proof, and --no-probe turns it off"};
  }
  return std::nullopt;
}

std::vector<std::string> cautions(const Settings& settings, const Topology& topology) {
  if (!settings.probe) return {"--no-probe: nothing checks that locks work in " + settings.directory};
  std::vector<std::string> lines;
  const Seconds timeout = generation_timeout(settings);
  if (timeout < settings.probe_timeout) {
    lines.push_back(fmt::format("the probe timeout of {:g} s is capped at {:g} s, a third of the lease TTL",
                                settings.probe_timeout.count(), timeout.count()));
  }
  const bool renews =
      topology.hosts > 1 && settings.interval > Seconds{0} && settings.command != Command::kCheck;
  if (renews && settings.wall_timeout > Seconds{0}) {
    const Seconds needed =
        renewal_delay({settings.epoch, settings.interval, settings.jitter}, 1) + timeout + kWallTimeMargin;
    if (settings.wall_timeout <= needed) {
      lines.push_back(
          fmt::format("the wall timeout of {:g} s leaves no room for a renewal, which needs {:.1f} s",
                      settings.wall_timeout.count(), needed.count()));
    }
  }
  return lines;
}

}  // namespace mpid
