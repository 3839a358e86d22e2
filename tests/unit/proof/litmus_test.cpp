// The root and two real masters, on disks that answer every call as a sound file system would.
#include <deque>

#include "base/overloaded.hpp"
#include "base/wire.hpp"
#include "proof/coordinator.hpp"
#include "proof/mount_checks.hpp"
#include "proof/participant.hpp"
#include "unit/catch.hpp"
#include "unit/proof/two_hosts.hpp"

namespace mpid {
namespace {

const Mount kStartMount{"nfs", "server:/export", "rw,vers=3,local_lock=none,addr=10.0.0.1", "/mnt"};

struct AgreeableDisk final : Disk {
  ProbeReport probe() override { return {}; }
  WitnessReport look(const LookForWitnesses& /*request*/) override { return {}; }
  Io<std::string> perform(const ScratchFile& file, const Op& op) override {
    if (op.call == Call::kReadMount)
      return reading ? Io<std::string>(wire::encode(*reading)) : reading.error();
    if (op.expect == Expect::kRefusal && excludes) return IoError{"lock", file.name(), EAGAIN};
    return op.data;
  }

  Io<MountReading> reading = MountReading{kStartMount};
  bool excludes = true;
};

struct TwoMasters {
  /// Runs the next generation to its end, and returns its errors.
  std::vector<Error> prove() {
    ProofActions first;
    now.real += Seconds{100};
    root.passed() ? root.tick(false, now, first) : root.start(now, first);
    std::deque<std::pair<Rank, ProofAction>> queue;
    for (ProofAction& action : first) queue.emplace_back(kRoot, action);
    std::optional<Qualification> proof;
    for (; !queue.empty(); queue.pop_front()) {
      auto [rank, action] = queue.front();
      if (const auto* record = std::get_if<Record>(&action);
          record && std::holds_alternative<Qualification>(*record))
        proof = std::get<Qualification>(*record);
      if (const auto* request = std::get_if<Send<ProofRequest>>(&action)) rank = request->to;
      for (ProofAction& next : perform(rank, action)) queue.emplace_back(rank, next);
    }
    return proof.value().errors;
  }

  ProofActions perform(Rank rank, ProofAction& action) {
    ProofActions out;
    Participant& master = masters.at(rank);
    const auto on_tasks = [&](RunTasks& request) {
      if (rank == 1 && request.disk.lane == 0) {
        for (Task& task : request.tasks)
          std::erase_if(task.ops, [&](const Op& op) { return op.call == skipped; });
      }
      master.tasks_done(run_tasks(request, disks.at(rank)), now.running, out);
    };
    const auto on_roll_call = [&](GatherObservation&) {
      master.observed(
          {Capability{kStartMount, {}, ways.at(rank)}, rank == 0 ? "a" : "b", std::to_string(rank)}, out);
    };
    std::visit(
        Overloaded{on_tasks, on_roll_call,
                   [&](Send<ProofRequest>& send) { master.receive(send.message, "", now, out); },
                   [&](Send<ProofReply>& send) { root.receive(rank, send.message, now, out); }, [](auto&) {}},
        action);
    return out;
  }

  Now now{};
  ProofCoordinator root{kConfig, kTwoHosts, kRealNever};
  std::array<Participant, 2> masters{Participant(kConfig), Participant(kConfig)};
  std::array<AgreeableDisk, 2> disks{};
  std::array<std::string, 2> ways{};
  std::optional<Call> skipped;  ///< By master 1, which says nothing of it.
};

TEST_CASE_METHOD(TwoMasters, "a master that has skipped a call is caught, at start-up and in a renewal") {
  if (GENERATE(false, true)) REQUIRE(prove().empty());
  skipped = GENERATE(Call::kLock, Call::kUnlock, Call::kWrite, Call::kStatDescriptor);
  const std::vector<Error> errors = prove();
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].detail == "master 1 does not agree on the transcript");
}

TEST_CASE_METHOD(TwoMasters, "a mount that has changed fails a renewal in which the litmus finds nothing") {
  REQUIRE(prove().empty());
  REQUIRE(prove().empty());
  Category expected = Category::kObservation;
  Io<MountReading>& reading = disks[1].reading;
  SECTION("its type") { reading->mount.type = "fuse.sshfs"; }
  SECTION("an option's value") { reading->mount.options = "rw,vers=3,local_lock=posix"; }
  SECTION("a new option") { reading->mount.options += ",nocto"; }
  SECTION("the scratch folder is on another") {
    reading->holds_scratch = false;
    expected = Category::kNotShared;
  }
  SECTION("it cannot be read") {
    reading = IoError{"open", "/mnt", ENOTCONN};
    expected = Category::kIoError;
  }
  const std::vector<Error> errors = prove();
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].category == expected);
  CHECK(errors[0].host == "b");
  CHECK(exit_code(errors[0]) == kExitFailure);
}

TEST_CASE_METHOD(TwoMasters, "a changed mount on which locks fail is reported for its locks") {
  REQUIRE(prove().empty());
  disks[1].reading->mount.options += ",nolock";
  disks[1].excludes = false;
  const std::vector<Error> errors = prove();
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].category == Category::kNotExcluded);
}

TEST_CASE_METHOD(TwoMasters, "a failover, an automounter or a hidden mount table does not end a job") {
  REQUIRE(prove().empty());
  Mount& mount = disks[1].reading->mount;
  SECTION("failover") {
    mount = {"nfs", "other:/export", "rw,vers=3,rsize=4096,local_lock=none,addr=10.0.0.2", "/mnt"};
  }
  SECTION("mounted again") { mount.device = 77; }
  SECTION("hidden") { mount = {}; }
  CHECK(prove().empty());
}

TEST_CASE_METHOD(TwoMasters, "a shared scratch folder does not speak for a DIR that differs between hosts") {
  ways = {"../work-a", "../work-b"};
  const std::vector<Error> errors = prove();
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].category == Category::kNotShared);
}

}  // namespace
}  // namespace mpid
