#include "campaign/ownership.hpp"

#include <algorithm>
#include <map>

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

TEST_CASE("hashes are shared out in proportion to workers, and a master without any owns none") {
  std::vector<MasterSeries> series;
  for (const auto& [master, workers] : {std::pair{0, 0}, {1, 1}, {3, 0}, {4, 3}, {8, 0}}) {
    append_master(series, master, workers);
  }
  const Ownership ownership(series);
  std::map<Rank, int> owned;
  for (int input = 0; input < 4000; ++input) ++owned[ownership.owner(sha256(std::to_string(input)))];
  CHECK(owned.size() == 2);
  CHECK(std::abs(owned[1] - 1000) < 100);
  CHECK(std::abs(owned[4] - 3000) < 100);
}

TEST_CASE("masters that are evenly spaced and alike form one series, and each owns a share") {
  std::vector<MasterSeries> series;
  const std::vector<Rank> masters{0, 4, 8, 12, 13, 20};
  for (const Rank master : masters) append_master(series, master, 3);
  CHECK(series.size() == 2);
  const Ownership ownership(series);
  CHECK(ownership.masters() == masters);
  for (Rank rank = -1; rank < 30; ++rank)
    CHECK(ownership.is_master(rank) == (std::ranges::count(masters, rank) == 1));
  std::map<Rank, int> owned;
  for (int input = 0; input < 6000; ++input) ++owned[ownership.owner(sha256(std::to_string(input)))];
  for (const Rank master : masters) CHECK(std::abs(owned[master] - 1000) < 100);
}

}  // namespace
}  // namespace mpid::campaign
