#include "campaign/config.hpp"

#include <algorithm>

#include "base/ensure.hpp"

namespace mpid::campaign {

void Ownership::add(Rank master, std::uint64_t workers) {
  workers_so_far_.push_back(workers + (masters_.empty() ? 0 : workers_so_far_.back()));
  masters_.push_back(master);
}

Rank Ownership::owner(const Digest& hash) const {
  ensure(!masters_.empty() && workers_so_far_.back() > 0, "a campaign has a worker");
  const auto found = std::ranges::upper_bound(workers_so_far_, hash.prefix() % workers_so_far_.back());
  return masters_[static_cast<std::size_t>(found - workers_so_far_.begin())];
}

}  // namespace mpid::campaign
