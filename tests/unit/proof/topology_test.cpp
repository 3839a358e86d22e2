#include "proof/topology.hpp"

#include <algorithm>
#include <set>

#include "proof/ring.hpp"
#include "unit/catch.hpp"

namespace mpid {
namespace {

/// Each letter is a rank, on the host of that name.
std::vector<Identity> ranks_on(std::string_view hosts) {
  std::vector<Identity> identities;
  for (const char host : hosts) identities.push_back({std::string(1, host), "boot"});
  return identities;
}

TEST_CASE(
    "seven ranks give two masters and five workers on two hosts, and on one with three workers a master") {
  CHECK(find_topology(ranks_on("abababa"), 90).masters ==
        std::vector<MasterRole>{{0, 0, "a", {2, 4, 6}}, {1, 1, "b", {3, 5}}});
  CHECK(find_topology(ranks_on("aaaaaaa"), 3).masters ==
        std::vector<MasterRole>{{0, 0, "a", {2, 4, 6}}, {1, 0, "a", {3, 5}}});
}

TEST_CASE("a crowded host gets more masters, but never more than a third of its other ranks") {
  const auto masters = [](std::size_t ranks, std::uint64_t quota) {
    return find_topology(ranks_on(std::string(ranks, 'a')), quota).masters.size();
  };
  CHECK(masters(1, 1) == 1);
  CHECK(masters(3, 1) == 1);
  CHECK(masters(13, 1) == 4);
  CHECK(masters(91, 90) == 1);
  CHECK(masters(92, 90) == 2);
  CHECK(masters(5, ~std::uint64_t{0}) == 1);
}

TEST_CASE("a host is a pair of whole name and boot id") {
  CHECK(find_topology({{"n1", "x"}, {"n1", "y"}, {"n1.cluster", "x"}, {"n1", "x"}}, 90).hosts == 3);
}

TEST_CASE("a rank that cannot read its identity is a master without workers") {
  const Identity failed{"a", "boot", "no luck"};
  CHECK(find_topology({{"a", "boot"}, failed, failed, {"a", "boot"}}, 90).masters ==
        std::vector<MasterRole>{{0, 0, "a", {3}}, {1, 1, "a", {}}, {2, 2, "a", {}}});
}

TEST_CASE("each lock is tried by the next host and by distinct others, and in time by all") {
  const auto hosts = GENERATE(2U, 3U, 7U);
  const std::uint32_t masters = hosts + GENERATE(0U, 1U, 4U);
  const Ring ring{hosts, masters, GENERATE(1U, 2U, 3U, 32U)};
  for (MasterIndex holder = 0; holder < hosts; ++holder) {
    std::set<MasterIndex> ever;
    for (Generation generation = 0; generation < masters; ++generation) {
      const std::vector<MasterIndex> seats = ring.contenders(holder, generation);
      REQUIRE(seats.at(0) == (holder + 1) % hosts);
      REQUIRE(std::set<MasterIndex>(seats.begin(), seats.end()).size() == seats.size());
      REQUIRE(seats.size() == std::min<std::uint64_t>(masters - 1, ring.max_contenders));
      ever.insert(seats.begin(), seats.end());
    }
    CHECK_FALSE(ever.contains(holder));
    CHECK(*ever.rbegin() < masters);
    CHECK(ever.size() == (ring.max_contenders == 1 ? 1 : masters - 1));
  }
}

}  // namespace
}  // namespace mpid
