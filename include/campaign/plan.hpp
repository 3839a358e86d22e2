// What every master of a campaign knows from the start: its peers, who owns which hash, and the limits.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/digest.hpp"
#include "base/ids.hpp"
#include "base/time.hpp"

namespace mpid::campaign {

/// Shares out the hashes among the masters, in proportion to their workers.
class Ownership {
 public:
  void add(Rank master, std::uint64_t workers);

  [[nodiscard]] Rank owner(const Digest& hash) const;
  [[nodiscard]] const std::vector<Rank>& masters() const { return masters_; }

 private:
  std::vector<Rank> masters_;
  std::vector<std::uint64_t> workers_so_far_;
};

struct Plan {
  Rank self = kRoot;
  std::vector<Rank> workers{};  ///< This master's own.
  Ownership ownership{};
  Seconds lease_ttl{};
  Seconds max_idle{};
  Seconds shutdown_grace{};
  std::optional<std::uint64_t> max_runs{};
  std::optional<std::uint64_t> max_corpus{};
};

}  // namespace mpid::campaign
