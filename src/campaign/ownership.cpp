#include "campaign/ownership.hpp"

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"

namespace mpid::campaign {

void append_master(std::vector<MasterSeries>& series, Rank master, std::uint32_t workers) {
  if (!series.empty() && series.back().workers == workers) {
    MasterSeries& last = series.back();
    if (last.count == 1 && master > last.first) last.stride = master - last.first;
    if (master == last.at(last.count)) {
      ++last.count;
      return;
    }
  }
  series.push_back({.first = master, .workers = workers});
}

Ownership::Ownership(std::vector<MasterSeries> series) : series_(std::move(series)) {
  std::uint64_t workers = 0;
  for (const MasterSeries& each : series_) {
    workers += static_cast<std::uint64_t>(each.count) * each.workers;
    workers_so_far_.push_back(workers);
  }
}

Rank Ownership::owner(const Digest& hash) const {
  ensure(!series_.empty() && workers_so_far_.back() > 0, "a campaign has a worker");
  const std::uint64_t worker = hash.prefix() % workers_so_far_.back();
  const auto index = std::ranges::upper_bound(workers_so_far_, worker) - workers_so_far_.begin();
  const std::uint64_t within_series = worker - (index == 0 ? 0 : workers_so_far_[index - 1]);
  return series_[index].at(static_cast<Rank>(within_series / series_[index].workers));
}

bool Ownership::is_master(Rank rank) const {
  return std::ranges::any_of(series_, [rank](const MasterSeries& each) {
    return rank >= each.first && rank <= each.at(each.count - 1) && (rank - each.first) % each.stride == 0;
  });
}

std::size_t Ownership::size() const {
  std::size_t count = 0;
  for (const MasterSeries& each : series_) count += each.count;
  return count;
}

std::vector<Rank> Ownership::masters(std::uint32_t least_workers) const {
  std::vector<Rank> masters;
  for (const MasterSeries& each : series_) {
    if (each.workers < least_workers) continue;
    for (Rank index = 0; index < each.count; ++index) masters.push_back(each.at(index));
  }
  std::ranges::sort(masters);
  return masters;
}

}  // namespace mpid::campaign
