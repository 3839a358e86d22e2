#include "job/roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace mpid {
namespace {

std::vector<Claim> required_claims(const Settings& settings) {
  std::set<Claim> claims;
  const auto add = [&](const std::vector<Claim>& more) { claims.insert(more.begin(), more.end()); };
  for (const Guarantee guarantee : settings.guarantees) add(claims_of(guarantee, settings.locks));
  for (const Application application : settings.applications) add(claims_of(application));
  std::erase_if(claims, [](const Claim& claim) { return claim.guarantee <= Guarantee::kExclusion; });
  return {claims.begin(), claims.end()};
}

/// The first masters of all hosts are listed first, then the second ones, and so on. On hosts that are alike
/// each such group is one series, whether the launcher placed the ranks in blocks or in turn.
std::vector<campaign::MasterSeries> owners_in(const Topology& topology) {
  std::map<std::uint32_t, std::size_t> masters_on_host;
  std::map<std::size_t, std::vector<campaign::MasterSeries>> groups;
  for (const MasterRole& master : topology.masters) {
    campaign::append_master(groups[masters_on_host[master.host]++], master.rank,
                            static_cast<std::uint32_t>(master.workers.size()));
  }
  std::vector<campaign::MasterSeries> owners;
  for (const auto& [place, group] : groups) owners.insert(owners.end(), group.begin(), group.end());
  return owners;
}

}  // namespace

// A witness shows only that locks exclude, so it is of no use to a job that needs more across hosts.
bool witness_would_do(const Settings& settings) {
  const bool needs_more = settings.require_cross_host && !required_claims(settings).empty();
  return settings.rehearse == 0 && !needs_more &&
         (settings.command == Command::kWatch || settings.command == Command::kCheck);
}

void for_each_role(const Topology& topology, const Settings& settings, const std::string& start_id,
                   const std::function<void(Rank, const Role&)>& take) {
  std::vector<campaign::MasterSeries> owners;
  if (settings.command == Command::kRun) owners = owners_in(topology);
  for (const MasterRole& master : topology.masters) {
    const Role of_worker{.start_id = start_id,
                         .hosts = topology.hosts,
                         .masters = static_cast<std::uint32_t>(topology.masters.size()),
                         .master = {master.rank, master.host, master.host_name, {}},
                         .root_host = topology.masters.front().host_name};
    Role of_master = of_worker;
    of_master.master = master;
    of_master.owners = owners;
    if (master.rank == kRoot) of_master.all_masters = topology.masters;
    take(master.rank, of_master);
    for (const Rank worker : master.workers) take(worker, of_worker);
  }
}

Seconds silence_limit(const Settings& settings) {
  return std::max(kShortestSilence, generation_timeout(settings));
}

Seconds generation_timeout(const Settings& settings) {
  if (settings.command != Command::kRun) return settings.probe_timeout;
  return std::min(settings.probe_timeout, settings.campaign.lease_ttl / 3);
}

ProofConfig proof_config(const Settings& settings, const Role& role) {
  const auto folders = static_cast<std::uint32_t>(settings.folders().size());
  return {
      .policy = {settings.epoch, settings.proves_once() ? Seconds{0} : settings.interval, settings.jitter},
      .start_id = role.start_id,
      .timeout = generation_timeout(settings),
      .ring = {role.hosts, role.masters, settings.max_contenders},
      .kinds = settings.locks,
      .require_cross_host = settings.require_cross_host,
      .required = required_claims(settings),
      .applications = settings.applications,
      .guarantee_timeout = settings.guarantee_timeout,
      .audited_folders = settings.command == Command::kAudit ? folders : 0,
      .rehearsal = settings.rehearse > 0,
      .survey = settings.command == Command::kCheck,
      .trusted_witnesses =
          role.hosts == 1 && witness_would_do(settings) ? settings.trusted_witnesses : std::vector<UserId>{}};
}

Identity in_rehearsal(Identity identity, Rank rank, const Settings& settings) {
  if (settings.rehearse > 0 && identity.error.empty())
    identity.name = rehearsal_name(rank, settings.rehearse);
  return identity;
}

Result<Done> validate(const Settings& settings, const Topology& topology) {
  if (settings.command == Command::kRun && topology.workers() == 0) {
    return Error{
        .stage = Stage::kSettings,
        .category = Category::kUsage,
        .detail = fmt::format("run has no worker: the first rank of each host is a master, so start more "
                              "ranks than hosts, as in `mpiexec -n {} symcc-mpid run ...`",
                              2 * topology.hosts)};
  }
  if (!settings.probe && (settings.require_cross_host || !settings.guarantees.empty())) {
    return Error{.stage = Stage::kStartup,
                 .category = Category::kSingleHost,
                 .detail = "--require asks for a proof, and --no-probe turns it off"};
  }
  return Done{};
}

std::vector<std::string> warnings(const Settings& settings, const Topology& topology) {
  if (!settings.probe) return {"--no-probe: nothing checks that locks work in " + settings.directory};
  std::vector<std::string> lines;
  const Seconds timeout = generation_timeout(settings);
  if (timeout < settings.probe_timeout) {
    lines.push_back(fmt::format("the probe timeout of {:g} s is capped at {:g} s, a third of the lease TTL",
                                settings.probe_timeout.count(), timeout.count()));
  }
  const bool renews = topology.hosts > 1 && settings.interval > Seconds{0} && !settings.proves_once();
  if (renews && settings.wall_timeout > Seconds{0}) {
    const Seconds needed =
        renewal_delay({settings.epoch, settings.interval, settings.jitter}, 1) + timeout + kWallTimeMargin;
    if (settings.wall_timeout <= needed) {
      lines.push_back(
          fmt::format("the wall timeout of {:g} s leaves no room for a second proof, which needs {:.1f} s",
                      settings.wall_timeout.count(), needed.count()));
    }
  }
  return lines;
}

}  // namespace mpid
