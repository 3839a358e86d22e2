// Which master owns which hash. Each master's share is in proportion to its workers.
//
// Every master gets a copy at start-up. So masters are listed as series, and a job whose hosts are alike
// needs only a few of those, however many hosts it has.
#pragma once

#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "base/ids.hpp"

namespace mpid::campaign {

/// The masters `first`, `first + stride`, and so on, which have `workers` workers each.
struct MasterSeries {
  Rank first = kRoot;
  Rank stride = 1;
  Rank count = 1;
  std::uint32_t workers = 0;

  [[nodiscard]] Rank at(Rank index) const { return first + index * stride; }
  auto fields() { return std::tie(first, stride, count, workers); }
};

/// Lengthens the last series if the master fits it, and otherwise begins a new one.
void append_master(std::vector<MasterSeries>& series, Rank master, std::uint32_t workers);

class Ownership {
 public:
  Ownership() = default;
  explicit Ownership(std::vector<MasterSeries> series);

  [[nodiscard]] Rank owner(const Digest& hash) const;
  [[nodiscard]] bool is_master(Rank rank) const;
  /// The number of masters.
  [[nodiscard]] std::size_t size() const;
  /// In the order of their ranks. It builds the list, so only the root should ask.
  [[nodiscard]] std::vector<Rank> masters(std::uint32_t least_workers = 0) const;

 private:
  std::vector<MasterSeries> series_;
  std::vector<std::uint64_t> workers_so_far_;  // Up to the end of each series.
};

}  // namespace mpid::campaign
