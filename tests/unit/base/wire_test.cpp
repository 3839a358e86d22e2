#include "base/wire.hpp"

#include "unit/catch.hpp"

namespace mpid::wire {
namespace {

struct Sample {
  int number = 0;
  std::optional<std::string> text{};
  std::vector<int> list{};
};

template <typename... Fields>
constexpr bool kListsSample = lists_all_members<Sample>(static_cast<std::tuple<Fields&...>*>(nullptr));

TEST_CASE("a list of fields that leaves out any one member does not pass the compile-time check") {
  using Text = std::optional<std::string>;
  using List = std::vector<int>;
  STATIC_REQUIRE(kListsSample<int, Text, List>);
  STATIC_REQUIRE_FALSE(kListsSample<int, Text>);
  STATIC_REQUIRE_FALSE(kListsSample<int, List>);
  STATIC_REQUIRE_FALSE(kListsSample<Text, List>);
}

}  // namespace
}  // namespace mpid::wire
