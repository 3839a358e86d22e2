#include "job/life_cycle.hpp"

#include <set>

#include "unit/catch.hpp"

namespace mpid {
namespace {

TEST_CASE("the life cycle has one row at most for a state and a trigger, and never goes back") {
  std::set<std::pair<RankState, Trigger>> seen;
  for (const Transition& row : kLifeCycle) {
    CHECK(seen.emplace(row.from, row.trigger).second);
    CHECK(row.to > row.from);
  }
}

TEST_CASE("every state can be reached, and only an exit or an abort has no way out") {
  for (int number = 0; number <= static_cast<int>(RankState::kAborted); ++number) {
    const auto state = static_cast<RankState>(number);
    INFO("state " << number);
    CHECK((std::ranges::count(kLifeCycle, state, &Transition::to) > 0) == (state != RankState::kNew));
    CHECK((std::ranges::count(kLifeCycle, state, &Transition::from) > 0) == (state < RankState::kExited));
  }
}

}  // namespace
}  // namespace mpid
