// Which ranks share a host, which are masters, and whom each worker serves.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/ids.hpp"

namespace mpid {

/// What a rank reads about its machine before roles are assigned. Two ranks that read the same share a host.
struct Identity {
  std::string name{};
  std::string boot_id{};
  std::string error{};  ///< Why the rank could not read them. It then is a host, and a master, of its own.

  bool operator==(const Identity&) const = default;
  auto fields() { return std::tie(name, boot_id, error); }
};

struct MasterRole {
  Rank rank = kRoot;
  std::uint32_t host = 0;  ///< Hosts are numbered from 0 in the order of their lowest ranks.
  std::string host_name{};
  std::vector<Rank> workers{};

  bool operator==(const MasterRole&) const = default;
  auto fields() { return std::tie(rank, host, host_name, workers); }
};

struct Topology {
  std::vector<MasterRole> masters{};  ///< In the order of their ranks, so the root comes first.
  std::uint32_t hosts = 0;

  [[nodiscard]] std::uint32_t workers() const;
};

/// `identities` is indexed by rank.
Topology find_topology(const std::vector<Identity>& identities, std::uint64_t workers_per_master);

/// The processor name of `rank` when the ranks are spread over `hosts` pretend hosts.
std::string rehearsal_name(Rank rank, std::uint32_t hosts);

}  // namespace mpid
