#include "report/suspect_host.hpp"

#include <map>
#include <set>

namespace mpid {

std::optional<std::string> suspect_host(const LockCounts& counts, const std::vector<Error>& errors,
                                        const std::vector<Member>& members) {
  std::map<std::optional<Rank>, std::string> hosts;
  std::set<std::string> names;
  for (const Member& member : members) names.insert(hosts[member.rank] = member.host);
  // If every host keeps its locks local, the errors also point at one host, since each rank reports only its
  // first. That case shows in the count of refusals: only masters on the same host refuse each other.
  if (counts.contention_checks <= members.size() - names.size()) return std::nullopt;

  for (const Error& error : errors) {
    if (error.category != Category::kNotExcluded || error.lock_kind != counts.kind) continue;
    std::erase_if(names, [&](const std::string& host) {
      return host != hosts[error.rank] && host != hosts[error.other_rank];
    });
  }
  return names.size() == 1 && hosts.size() > 2 ? std::optional(*names.begin()) : std::nullopt;
}

}  // namespace mpid
