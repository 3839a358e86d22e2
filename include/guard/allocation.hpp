// The hosts of a Slurm job, as its environment tells.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guard/environment.hpp"

namespace mpid::guard {

/// The names in a list such as "n[01-03,7],rack[1-2]-gpu[1-4]". None if it is malformed or absurdly long.
std::optional<std::vector<std::string>> expand_host_list(std::string_view list);

struct Allocation {
  /// One group, or those of a heterogeneous job in order. A host that several share is only in the first.
  std::vector<std::vector<std::string>> groups{};

  /// No groups outside a Slurm job. None if a node list cannot be read.
  static std::optional<Allocation> read(const Environment& environment);

  /// Whether `host` is one of the nodes. A name without a domain matches the same name with one.
  [[nodiscard]] bool contains(std::string_view host) const;
};

}  // namespace mpid::guard
