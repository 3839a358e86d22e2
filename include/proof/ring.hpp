// Who holds, contends for and takes over each lock in each generation.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/ids.hpp"
#include "proof/records.hpp"

namespace mpid {

/// A master's place in the litmus. The representatives come first, so seat h < H stands for host h.
using Seat = std::uint32_t;

/// There is one round for each host, and its lock moves on by one host in each generation.
struct Ring {
  std::uint32_t hosts = 0;
  std::uint32_t masters = 0;
  std::uint64_t max_contenders = 1;

  [[nodiscard]] Seat next(Seat host) const { return (host + 1) % hosts; }
  [[nodiscard]] Seat holder(std::uint32_t round, Generation generation) const {
    return static_cast<Seat>((round + generation) % hosts);
  }
  /// Always the next host, which links all hosts, and as many others as allowed, which rotate.
  [[nodiscard]] std::vector<Seat> contenders(Seat holder, Generation generation) const;
  /// The checks that make a pass.
  [[nodiscard]] LockCounts full_counts(LockKind kind) const;

  auto fields() { return std::tie(hosts, masters, max_contenders); }

 private:
  [[nodiscard]] std::uint64_t contenders_per_round() const;
};

}  // namespace mpid
