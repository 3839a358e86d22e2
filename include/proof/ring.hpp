// Who holds, contends for and takes over each lock in each generation.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/ids.hpp"
#include "proof/records.hpp"

namespace mpid {

/// Numbers the masters from 0. The representatives of the H hosts come first, so index h < H is host h.
using MasterIndex = std::uint32_t;

/// There is one round for each host, and its lock moves on by one host in each generation.
struct Ring {
  std::uint32_t hosts = 0;
  std::uint32_t masters = 0;
  std::uint64_t max_contenders = 1;

  [[nodiscard]] MasterIndex next(MasterIndex host) const { return (host + 1) % hosts; }
  [[nodiscard]] MasterIndex holder(std::uint32_t round, Generation generation) const {
    return static_cast<MasterIndex>((round + generation) % hosts);
  }
  /// Always the next host, which links all hosts, and as many others as allowed, which rotate.
  [[nodiscard]] std::vector<MasterIndex> contenders(MasterIndex holder, Generation generation) const;
  [[nodiscard]] std::uint64_t contenders_per_round() const;
  /// The checks that make a pass.
  [[nodiscard]] LockCounts full_counts(LockKind kind) const;

  auto fields() { return std::tie(hosts, masters, max_contenders); }
};

}  // namespace mpid
