// What follows from a job's settings and its topology, and is the same on every rank.
#pragma once

#include <functional>

#include "base/result.hpp"
#include "job/settings.hpp"
#include "proof/config.hpp"
#include "proof/topology.hpp"

namespace mpid {

/// No rank counts as silent sooner than this, however short the timeout is.
inline constexpr Seconds kShortestSilence{30};
inline constexpr Seconds kKeepalivePeriod{3};

/// What the root tells each rank about its place in the job.
struct Role {
  std::string start_id{};
  std::uint32_t hosts = 0;
  std::uint32_t masters = 0;
  MasterRole master{};  ///< The rank's own entry, or its master's without the list of workers.
  std::string root_host{};
  std::vector<MasterRole> all_masters{};         ///< For the root only.
  std::vector<campaign::MasterSeries> owners{};  ///< For the masters of a campaign.

  auto fields() { return std::tie(start_id, hosts, masters, master, root_host, all_masters, owners); }
};

struct Peer {
  Rank rank = kRoot;
  std::string host{};
  bool is_worker = false;
};

/// Whether a job with these settings could prove all that it requires against a witness.
bool witness_would_do(const Settings& settings);

/// Calls `take` with the role of each rank, the root's first. Only one role at a time is in memory.
void for_each_role(const Topology& topology, const Settings& settings, const std::string& start_id,
                   const std::function<void(Rank, const Role&)>& take);

/// The time limit of a generation. Under `run` it must leave the lease time for another heartbeat.
Seconds generation_timeout(const Settings& settings);
/// How long a keepalive may be overdue before its sender counts as silent.
Seconds silence_limit(const Settings& settings);
ProofConfig proof_config(const Settings& settings, const Role& role);

/// In a rehearsal a rank goes by the name of its pretend host.
Identity in_rehearsal(Identity identity, Rank rank, const Settings& settings);

/// Fails if the job cannot start with this topology.
Result<Done> validate(const Settings& settings, const Topology& topology);
/// What the user should know about these settings before the job begins.
std::vector<std::string> warnings(const Settings& settings, const Topology& topology);

}  // namespace mpid
