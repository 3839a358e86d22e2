#include "proof/coordinator.hpp"

#include "unit/catch.hpp"
#include "unit/proof/two_hosts.hpp"

namespace mpid {
namespace {

Observation seen_on(const std::string& host, std::uint64_t device) {
  return {Capability{{.device = device}}, host, "boot"};
}

struct StartedRoot {
  StartedRoot() { root.start({}, actions); }

  void receive(Rank from, const ProofReply& reply) { root.receive(from, reply, {}, actions); }
  /// Replies to every phase that all went well. Master 1 signs for `its_members`, if those are given.
  void pass_all_phases(const std::optional<Digest>& its_members = std::nullopt) {
    actions.clear();
    receive(0, {header(0), seen_on("a", 1)});
    receive(1, {header(0), seen_on("b", 2)});
    std::map<Rank, CallTally> calls;
    while (std::holds_alternative<PhaseRequest>(std::get<Send<ProofRequest>>(actions.at(0)).message.body)) {
      for (const ProofAction& action : std::exchange(actions, {})) {
        const auto& [to, request] = std::get<Send<ProofRequest>>(action);
        const auto& phase = std::get<PhaseRequest>(request.body);
        for (const Task& task : phase.tasks) {
          for (const Op& op : task.ops) calls[to].add(task.file.kind, op);
        }
        const Digest members = to == 0 ? phase.members : its_members.value_or(phase.members);
        receive(to, {request.header, PhaseReply{{}, kConfig.signature(0, members, calls[to])}});
      }
    }
  }
  [[nodiscard]] const std::vector<Error>& errors() const {
    return std::get<StopRequest>(actions.back()).errors;
  }

  ProofCoordinator root{kConfig, kTwoHosts, kRealNever};
  ProofActions actions;
};

TEST_CASE_METHOD(StartedRoot,
                 "the root names the lowest rank whose observation failed, whichever answers first") {
  actions.clear();
  receive(1, {header(0), Observation{.error = local_error("second")}});
  CHECK(actions.empty());
  receive(0, {header(0), Observation{.error = local_error("first")}});
  CHECK(errors().at(0).detail == "master 0 local probe failed: first");
  CHECK_FALSE(root.scratch());
}

TEST_CASE_METHOD(StartedRoot, "the root drops a membership record that is not valid") {
  actions.clear();
  receive(0, {header(0), seen_on("a", 1)});
  receive(1, {header(0), seen_on("", 2)});
  CHECK(actions.empty());
  CHECK(root.dropped() == 1);
}

TEST_CASE_METHOD(StartedRoot, "the root drops a reply about a task that it did not give") {
  receive(0, {header(0), seen_on("a", 1)});
  receive(1, {header(0), seen_on("b", 2)});
  actions.clear();
  receive(0, {header(0, 1), PhaseReply{{{.task = 1}}}});
  receive(0, {header(0, 1), EarlyFailure{{.task = 1}}});
  CHECK(actions.empty());
  CHECK(root.dropped() == 2);
}

TEST_CASE_METHOD(StartedRoot, "a generation fails if a master signs another transcript") {
  pass_all_phases(sha256("other members"));
  REQUIRE(errors().size() == 1);
  CHECK(errors()[0].detail == "master 1 does not agree on the transcript");
}

TEST_CASE_METHOD(StartedRoot, "an open vote puts a renewal off until it closes, and by one timeout at most") {
  pass_all_phases();
  const auto starts = [&](double second, bool vote_open) {
    ProofActions out;
    root.tick(vote_open, {Instant{Seconds{second}}, RealInstant{Seconds{second}}}, out);
    return !out.empty();
  };
  CHECK_FALSE(starts(59.9, false));
  CHECK_FALSE(starts(69.9, true));
  SECTION("it closes") { CHECK(starts(70, false)); }
  SECTION("it stays open") {
    CHECK_FALSE(starts(89.9, true));
    CHECK(starts(90, true));
  }
}

TEST_CASE("the errors name two partners of an odd host, even if only one other host got its lock") {
  const std::vector<Member> masters{{0, "odd"}, {1, "b"}, {2, "c"}};
  Evidence evidence(masters, 0);
  evidence.double_grants = {{LockKind::kFlock, 1, 0}, {LockKind::kFlock, 2, 0}, {LockKind::kFlock, 0, 1}};
  const std::vector<Error> errors = evidence.errors();
  REQUIRE(errors.size() == 2);
  CHECK(errors[0].other_rank == 2);
  CHECK(errors[1].rank == 1);
}

TEST_CASE("a change of name or boot in a renewal is a failure") {
  Observation changed = seen_on("b", 2);
  SECTION("name") { changed.name = "c"; }
  SECTION("boot") { changed.boot_id = "reboot"; }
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
