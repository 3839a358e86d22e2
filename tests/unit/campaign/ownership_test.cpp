#include "campaign/config.hpp"

#include <map>

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

TEST_CASE("hashes are shared out in proportion to workers, and a master without any owns none") {
  Ownership ownership;
  for (const auto& [master, workers] : {std::pair{0, 0}, {1, 1}, {3, 0}, {4, 3}, {8, 0}}) {
    ownership.add(master, workers);
  }
  std::map<Rank, int> owned;
  for (int input = 0; input < 4000; ++input) ++owned[ownership.owner(sha256(std::to_string(input)))];
  CHECK(owned.size() == 2);
  CHECK(std::abs(owned[1] - 1000) < 100);
  CHECK(std::abs(owned[4] - 3000) < 100);
}

}  // namespace
}  // namespace mpid::campaign
