#include "campaign/coverage.hpp"

#include <random>
#include <utility>

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

TEST_CASE("each hit count falls into its range of AFL++") {
  for (int count = 1; count < 256; ++count) {
    const int range = count <= 3    ? count - 1
                      : count < 8   ? 3
                      : count < 16  ? 4
                      : count < 32  ? 5
                      : count < 128 ? 6
                                    : 7;
    std::string counts(11, '\0');
    counts.back() = static_cast<char>(count);
    REQUIRE(map_of(features_of(counts), 11) == std::string(10, '\0') + static_cast<char>(1 << range));
  }
}

TEST_CASE("an edge is new only if none of its counts is known") {
  BitSet known;
  known.add(features_of(std::string("\1\0\1\0\0\0\0\0\0\0", 10)));
  CHECK(new_edges(features_of(std::string("\2\1\1\0\0\0\0\0\0\7", 10)), known) ==
        std::vector<std::uint32_t>{1, 9});
}

TEST_CASE("a copy that takes the changes since any version equals the set") {
  std::mt19937 dice(1);
  BitSet set;
  BitSet copy;
  BitSet::Version copied = 0;
  std::string map(100, '\0');
  for (int step = 0; step < 1000; ++step) {
    std::string one_bit(map.size(), '\0');
    const std::size_t at = dice() % map.size();
    one_bit[at] = static_cast<char>(1U << dice() % 8);
    REQUIRE(set.add(bits_of(one_bit)).empty() == ((map[at] & one_bit[at]) != 0));
    map[at] = static_cast<char>(map[at] | one_bit[at]);
    if (dice() % 5 != 0) continue;
    copy.add(set.since(std::exchange(copied, set.version())));
    REQUIRE(map_of(copy.all(), map.size()) == map);
    REQUIRE(set.since(copied).empty());
  }
  CHECK(set.add({{UINT32_MAX, 1}}).empty());
}

}  // namespace
}  // namespace mpid::campaign
