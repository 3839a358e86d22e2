#include "job/rank_tree.hpp"

#include <set>

#include "unit/catch.hpp"

namespace mpid {
namespace {

/// The root's tree, in a job whose rank N is the master of the host hN.
struct RootOfHosts {
  explicit RootOfHosts(Rank hosts) : tree({.probe_timeout = Seconds{30}}, kRoot, role(hosts), now) {}

  static Role role(Rank hosts) {
    Role role{.master = {.host_name = "h0"}};
    for (Rank rank = kRoot; rank < hosts; ++rank)
      role.all_masters.push_back({.rank = rank, .host_name = "h" + std::to_string(rank)});
    return role;
  }
  void pass(int seconds, const std::set<Rank>& heard) {
    for (; seconds > 0; --seconds) {
      now += Seconds{1};
      for (const Rank rank : heard) tree.heard(rank, now);
      RankActions out;
      tree.tick({}, now, out);
      for (const RankAction& action : out) {
        if (const auto* stop = std::get_if<StopRequest>(&std::get<Send<Message>>(action).message))
          errors.push_back(tree.attribute(stop->errors.at(0)));
      }
    }
  }
  /// The host that is blamed when `witness` says that it has lost `accused`.
  [[nodiscard]] std::string culprit(Rank accused, Rank witness) const {
    return tree.attribute({.category = Category::kPeerSilent, .rank = accused, .other_rank = witness}).host;
  }

  Instant now{};
  RankTree tree;
  std::vector<Error> errors;
};

TEST_CASE("a master is silent once its keepalive is 30 s overdue") {
  RootOfHosts root(3);
  root.pass(32, {1});
  CHECK(root.errors.empty());
  root.pass(1, {1});
  REQUIRE(root.errors.size() == 1);
  CHECK(root.errors[0].host == "h2");
}

TEST_CASE("when all of two or more other hosts fall silent together, the root's host is blamed") {
  const Rank hosts = GENERATE(2, 3, 5);
  RootOfHosts root(hosts);
  root.pass(2, {1});
  root.pass(33, {});
  CHECK(root.errors.at(0).host == (hosts == 2 ? "h1" : "h0"));
  const Error late{.category = Category::kTimeout, .generation = 4, .rank = 1, .host = "h1"};
  CHECK(root.tree.attribute(late).host == root.errors[0].host);
}

TEST_CASE("hosts that fall silent one after the other are blamed themselves") {
  RootOfHosts root(3);
  root.pass(15, {1});
  root.pass(18, {});
  CHECK(root.errors.at(0).host == "h2");
}

TEST_CASE("a host that comes back and accuses another is blamed itself") {
  RootOfHosts root(3);
  CHECK(root.culprit(kRoot, 2) == "h0");
  root.pass(27, {1});
  root.pass(6, {1, 2});
  CHECK(root.culprit(kRoot, 2) == "h2");
  CHECK(root.culprit(1, 2) == "h2");
  CHECK(root.culprit(2, 1) == "h2");
  root.pass(60, {1, 2});
  CHECK(root.culprit(1, 2) == "h1");
}

}  // namespace
}  // namespace mpid
