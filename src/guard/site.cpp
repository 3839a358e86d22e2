#include "guard/site.hpp"

#include <fmt/ranges.h>

namespace mpid::guard {

// Slurm's name for a node need not be its host name.
bool Site::is_in(const Allocation& allocation) const {
  return allocation.contains(value_of(environment, "SLURMD_NODENAME")) || allocation.contains(host);
}

std::vector<std::string> Site::hosts_to_cover(const Allocation& allocation) const {
  std::vector<std::string> hosts;
  if (!is_in(allocation) && !lacks_directory()) hosts.push_back(host);
  for (const auto& group : allocation.groups) hosts.insert(hosts.end(), group.begin(), group.end());
  return hosts;
}

std::string Site::host_file(const std::vector<std::string>& hosts) const {
  return as_file(fmt::format("{}\n", fmt::join(hosts, "\n")));
}

}  // namespace mpid::guard
