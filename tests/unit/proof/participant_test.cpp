#include "proof/participant.hpp"

#include "proof/conductor.hpp"
#include "unit/catch.hpp"

namespace mpid {
namespace {

const Charter kCharter{.policy = {sha256("epoch"), Seconds{60}},
                       .start_id = "start",
                       .timeout = Seconds{30},
                       .ring = {2, 2, 32},
                       .kinds = {LockKind::kFlock}};
const Topology kTwoHosts{{{0, 0, "a"}, {1, 1, "b"}}, 2};

Heading heading(Generation generation, std::uint32_t step = 0, const Charter& charter = kCharter) {
  return {charter.policy.epoch, generation, charter.token(generation), step};
}

Participant proved_master() {
  Participant master(kCharter);
  master.receive(Summons{heading(0)}, {});
  master.receive(Ruling{heading(0)}, {});
  return master;
}

Observation seen_on(const std::string& host, std::uint64_t device) {
  return {Capability{{.device = device}}, host, "boot"};
}

const End* end_in(const Actions& actions) {
  return actions.empty() ? nullptr : std::get_if<End>(&actions.back());
}

TEST_CASE("a master accepts exactly its next generation of its own job, and counts the rest") {
  Participant master = proved_master();
  Charter other_start = kCharter;
  other_start.start_id = "other";
  Charter other_settings = kCharter;
  other_settings.timeout = Seconds{31};
  for (const Heading& wrong :
       {heading(0), heading(2), heading(1, 1), heading(1, 0, other_start), heading(1, 0, other_settings)}) {
    CHECK(master.receive(Summons{wrong}, {}).empty());
  }
  CHECK(master.dropped() == 5);
  CHECK(master.receive(Summons{heading(1)}, {}).size() == 1);
  CHECK(master.receive(Order{heading(0, 1)}, {}).empty());
  CHECK(master.receive(Order{heading(1, 1)}, {}).size() == 1);
  CHECK(master.receive(Order{heading(1, 1)}, {}).empty());
  CHECK(master.dropped() == 7);
}

TEST_CASE("a renewal that a stop cuts short is neither a success nor a failure") {
  Participant master = proved_master();
  const std::optional<RenewalMetrics> before = master.metrics();
  master.receive(Summons{heading(1)}, {});
  CHECK(master.metrics() != before);
  master.halt();
  CHECK(master.metrics() == before);
}

TEST_CASE("the root names the lowest rank whose observation failed, whichever answers first") {
  Conductor root(kCharter, kTwoHosts, kNever);
  root.start({});
  CHECK(root.receive(1, Membership{heading(0), {.error = LocalError{"second"}}}, {}).empty());
  const Actions actions = root.receive(0, Membership{heading(0), {.error = LocalError{"first"}}}, {});
  REQUIRE(end_in(actions) != nullptr);
  CHECK(end_in(actions)->errors.at(0).detail == "master 0 local probe failed: first");
  CHECK_FALSE(root.used_scratch());
}

TEST_CASE("the root drops a membership record that is not valid") {
  Conductor root(kCharter, kTwoHosts, kNever);
  root.start({});
  root.receive(0, Membership{heading(0), seen_on("a", 1)}, {});
  CHECK(root.receive(1, Membership{heading(0), seen_on("", 2)}, {}).empty());
  CHECK(root.dropped() == 1);
}

TEST_CASE("a generation fails if a master signs another transcript") {
  Conductor root(kCharter, kTwoHosts, kNever);
  root.start({});
  root.receive(0, Membership{heading(0), seen_on("a", 1)}, {});
  Actions actions = root.receive(1, Membership{heading(0), seen_on("b", 2)}, {});
  while (end_in(actions) == nullptr) {
    REQUIRE(std::holds_alternative<Order>(std::get<Send>(actions.at(0)).message));
    for (const Action& action : Actions(actions)) {
      const auto& [to, message] = std::get<Send>(action);
      const auto& order = std::get<Order>(message);
      const Digest members = to == 0 ? order.members : sha256("other members");
      const Digest signature = kCharter.transcript(0, members, {kCharter.ring.full_counts(LockKind::kFlock)});
      actions = root.receive(to, Findings{order.heading, {}, signature}, {});
    }
  }
  REQUIRE(end_in(actions)->errors.size() == 1);
  CHECK(end_in(actions)->errors[0].detail == "master 1 does not agree on the transcript");
}

TEST_CASE("the errors name two partners of an odd host, even if only one other host got its lock") {
  const std::vector<Member> seats{{0, "odd"}, {1, "b"}, {2, "c"}};
  Evidence evidence(seats, 0);
  evidence.double_grants() = {{LockKind::kFlock, 1, 0}, {LockKind::kFlock, 2, 0}, {LockKind::kFlock, 0, 1}};
  const std::vector<Error> errors = evidence.errors();
  REQUIRE(errors.size() == 2);
  CHECK(errors[0].other_rank == 2);
  CHECK(errors[1].rank == 1);
}

TEST_CASE("a change of name, boot or capability in a renewal is a failure") {
  Observation changed = seen_on("b", 2);
  SECTION("name") { changed.name = "c"; }
  SECTION("boot") { changed.boot_id = "reboot"; }
  SECTION("capability") { changed.capability = Capability{{.device = 3}}; }
  RollCall roll(kTwoHosts);
  roll.open(0);
  roll.record(1, seen_on("b", 2));
  CHECK(roll.errors().empty());
  roll.open(1);
  roll.record(1, changed);
  REQUIRE(roll.errors().size() == 1);
  CHECK(exit_code(roll.errors()[0]) == kExitFailure);
}

}  // namespace
}  // namespace mpid
