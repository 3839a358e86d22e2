// The trials of guarantees, and `audit`, in the simulator.
#include <set>

#include "proof/assessment.hpp"
#include "sim/job.hpp"
#include "sim/trace.hpp"
#include "unit/catch.hpp"

namespace mpid::sim {
namespace {

using HostNames = std::vector<std::string>;

std::vector<Guarantee> tried_guarantees() {
  std::vector<Guarantee> all;
  for (const GuaranteeEntry& entry : kGuarantees) {
    if (entry.guarantee > Guarantee::kExclusion) all.push_back(entry.guarantee);
  }
  return all;
}

JobHistory sound_history(const Scenario& scenario) {
  Simulation simulation = simulate(scenario);
  REQUIRE(simulation.broken == std::vector<std::string>{});
  return std::move(simulation.history);
}

Scenario requiring(Guarantee guarantee, std::uint32_t hosts = 3) {
  Scenario scenario = plain_scenario(hosts);
  scenario.settings.guarantees = {guarantee};
  scenario.settings.max_generations = 2;
  return scenario;
}

Scenario audit_of(std::uint32_t hosts, std::vector<Fault> faults = {}) {
  Scenario scenario = plain_scenario(hosts);
  scenario.settings.command = Command::kAudit;
  scenario.faults = std::move(faults);
  return scenario;
}

Fault broken(Guarantee guarantee, std::uint64_t hosts, bool other_way = false) {
  return {
      .kind = FaultKind::kBrokenGuarantee, .hosts = hosts, .guarantee = guarantee, .other_way = other_way};
}

TEST_CASE("a required guarantee fails if it is broken on any one host, and holds otherwise") {
  const Guarantee guarantee = GENERATE(from_range(tried_guarantees()));
  const std::uint32_t hosts = GENERATE(2U, 3U, 4U);
  INFO(name(guarantee) << " on " << hosts << " hosts");
  Scenario scenario = requiring(guarantee, hosts);
  CHECK(sound_history(scenario).exit_code == kExitOk);
  for (std::uint32_t host = 0; host < hosts; ++host) {
    for (const bool other_way : {false, true}) {
      scenario.faults = {broken(guarantee, 1U << host, other_way)};
      INFO(describe(scenario.faults[0]));
      const JobHistory history = sound_history(scenario);
      REQUIRE(history.exit_code == kExitStartup);
      const Error& cause = history.verdicts.at(0).errors.at(0);
      CHECK(cause.guarantee == guarantee);
      CHECK(cause.category ==
            (guarantee == Guarantee::kFreshData ? Category::kStaleData : Category::kBrokenGuarantee));
      CHECK((cause.rank == Rank(host) || cause.other_rank == Rank(host)));
    }
  }
}

TEST_CASE("a renewal tests a required guarantee again, unless only a race can") {
  const Guarantee guarantee = GENERATE(from_range(tried_guarantees()));
  INFO(name(guarantee));
  Scenario scenario = requiring(guarantee);
  scenario.faults = {broken(guarantee, 0b010)};
  scenario.faults[0].at = Seconds{90};
  CHECK(sound_history(scenario).exit_code ==
        (guarantee == Guarantee::kAtomicAppend ? kExitOk : kExitFailure));
}

TEST_CASE("steps that are too slow to beat a cache are undecided, whether the mount is sound or not") {
  const Guarantee guarantee =
      GENERATE(Guarantee::kFreshData, Guarantee::kCloseToOpen, Guarantee::kLockedAppend);
  Scenario scenario = requiring(guarantee);
  scenario.pace = Pace::kFixed;
  scenario.disk_delay = Seconds{0.6};
  scenario.settings.guarantee_timeout = Seconds{60};
  if (GENERATE(false, true)) scenario.faults = {broken(guarantee, 0b010)};
  const JobHistory history = sound_history(scenario);
  const Qualification& proof = history.generations.at(0).record;
  CHECK(history.exit_code == kExitStartup);
  CHECK(outcome_of(claims_of(guarantee, scenario.settings.locks), proof.assessments) == Outcome::kUndecided);
  CHECK(proof.errors.at(0).detail.ends_with("must take less than 0.9 s to beat a cache"));
  CHECK(proof.data_coherent != true);
}

TEST_CASE("a guarantee never holds with a host whose mount breaks it rarely, but can still fail there") {
  const auto [guarantee, mount] = GENERATE(table<Guarantee, Mount>({
      {Guarantee::kCloseToOpen, Mount{.type = "nfs", .options = "rw,vers=3"}},
      {Guarantee::kFreshData, Mount{.type = "fuse", .source = "mfs#master:9421"}},
      {Guarantee::kAtomicRename, Mount{.type = "nfs4", .options = "rw,vers=4.2,lookupcache=pos"}},
  }));
  const std::uint32_t host = GENERATE(0U, 1U, 2U);
  const bool is_broken = GENERATE(false, true);
  Scenario scenario = requiring(guarantee);
  scenario.settings.locks = {LockKind::kPosix};
  scenario.settings.guarantees.push_back(Guarantee::kExclusiveCreate);
  scenario.mount_of_host[host] = mount;
  if (is_broken) scenario.faults = {broken(guarantee, 1U << host)};
  const JobHistory history = simulate(scenario).history;
  const Qualification& proof = history.generations.at(0).record;
  CHECK(history.exit_code == kExitStartup);
  CHECK(outcome_of(claims_of(guarantee, scenario.settings.locks), proof.assessments) ==
        (is_broken ? Outcome::kFails : Outcome::kUndecided));
  CHECK(outcome_of({{Guarantee::kExclusiveCreate}}, proof.assessments) == Outcome::kHolds);
  if (is_broken) return;
  REQUIRE(proof.errors.size() == 1);
  CHECK(proof.errors[0].rank == Rank(host));
}

TEST_CASE("close-to-open outwaits the deferred closes of any host on SMB, or is undecided") {
  const std::uint32_t host = GENERATE(0U, 1U, 2U);
  Scenario scenario = requiring(Guarantee::kCloseToOpen);
  scenario.pace = Pace::kFixed;
  scenario.settings.guarantee_timeout = Seconds{20};
  const auto assessment_with = [&](const Mount& mount) {
    scenario.mount_of_host[host] = mount;
    const std::vector<Assessment> all = simulate(scenario).history.generations.at(0).record.assessments;
    const auto found = std::ranges::find(all, Claim{Guarantee::kCloseToOpen}, &Assessment::claim);
    REQUIRE(found != all.end());
    return *found;
  };
  for (const auto& [mount, rest] : {std::pair{Mount{.type = "ceph"}, 1.5},
                                    {{.type = "cifs", .options = "rw,actimeo=9,closetimeo=1"}, 2.5},
                                    {{.type = "smb3", .options = "rw,closetimeo=12,user=me"}, 13.5},
                                    {{.type = "cifs", .options = "rw,acdirmax=2,acregmax=4"}, 5.5},
                                    {{.type = "cifs", .options = "rw,actimeo=7"}, 8.5},
                                    {{.type = "cifs", .options = "rw"}, 2.5}}) {
    const Assessment assessment = assessment_with(mount);
    CHECK(assessment.outcome == Outcome::kHolds);
    CHECK(assessment.elapsed >= Seconds{rest});
    CHECK(assessment.elapsed < Seconds{rest + 1});
  }
  const Assessment too_long = assessment_with({.type = "cifs", .options = "rw,closetimeo=30"});
  CHECK(too_long.outcome == Outcome::kUndecided);
  CHECK(too_long.errors.at(0).detail.ends_with(
      "SMB defers a close for 30 s here, and the test must outwait that"));
}

TEST_CASE("a trial that a short stall has slowed down is repeated, and a slow renewal does not end the job") {
  Scenario scenario = requiring(Guarantee::kSharedMmap);
  scenario.settings.jitter = 0;
  scenario.pace = Pace::kFixed;
  const JobHistory undisturbed = sound_history(scenario);
  // Each generation ends with the trial's two phases of removal. The stall comes just before them.
  for (const std::size_t generation : {0, 1}) {
    const GenerationHistory& proof = undisturbed.generations.at(generation);
    scenario.faults = {{.kind = FaultKind::kStall,
                        .at = proof.began_at + proof.record.elapsed - Seconds{0.004},
                        .length = Seconds{2}}};
    const JobHistory history = sound_history(scenario);
    CHECK(history.exit_code == kExitOk);
    const Qualification& slowed = history.generations.at(generation).record;
    CHECK(slowed.elapsed > Seconds{1.9});
    CHECK(outcome_of({{Guarantee::kSharedMmap}}, slowed.assessments) ==
          (generation == 0 ? Outcome::kHolds : Outcome::kUndecided));
  }
}

TEST_CASE("a trial that has stalled in any phase is undecided, although it would fit its time limit") {
  Scenario scenario = requiring(Guarantee::kDisjointWrites);
  scenario.settings.guarantee_timeout = Seconds{60};
  scenario.pace = Pace::kFixed;
  scenario.message_delay = Seconds{0};
  const GenerationHistory proof = sound_history(scenario).generations.at(0);
  // Each phase takes 1 ms. The trial has nine, of which two remove its files.
  const Seconds before_end{0.001 * GENERATE(range(1, 10)) + 0.0005};
  scenario.faults = {{.kind = FaultKind::kStall,
                      .at = proof.began_at + proof.record.elapsed - before_end,
                      .length = Seconds{25}}};
  const JobHistory history = sound_history(scenario);
  REQUIRE(history.exit_code == kExitStartup);
  CHECK(history.verdicts.at(0).errors.at(0).detail ==
        "disjoint-writes is undecided: the mount stalled in it for 25 s");
}

TEST_CASE("a race that is long only because the mount is slow has not stalled") {
  Scenario scenario = requiring(Guarantee::kAtomicAppend, 2);
  scenario.settings.guarantee_timeout = Seconds{120};
  scenario.pace = Pace::kFixed;
  scenario.disk_delay = Seconds{0.25};
  const JobHistory history = sound_history(scenario);
  CHECK(history.exit_code == kExitOk);
  CHECK(history.generations.at(0).record.elapsed > Seconds{50});
}

TEST_CASE("a renewal that has no time to read a file again says that it had looked wrong") {
  Scenario scenario = requiring(Guarantee::kDisjointWrites);
  scenario.settings.probe_timeout = Seconds{1};
  scenario.faults = {broken(Guarantee::kDisjointWrites, 0b010)};
  scenario.faults[0].at = Seconds{30};
  const JobHistory history = sound_history(scenario);
  REQUIRE(history.exit_code == kExitFailure);
  CHECK(history.verdicts.at(0).errors.at(0).detail.ends_with(
      "a file had looked wrong, and was to be read again"));
}

TEST_CASE("a write that is lost in a renewal ends the job, although the trial has run out of time") {
  const Guarantee guarantee = GENERATE(Guarantee::kLockedAppend, Guarantee::kDisjointWrites);
  Scenario scenario = requiring(guarantee);
  scenario.settings.probe_timeout = Seconds{3};
  scenario.faults = {broken(guarantee, 0b010)};
  scenario.faults[0].at = Seconds{30};
  CHECK(sound_history(scenario).verdicts.at(0).errors.at(0).category == Category::kBrokenGuarantee);
}

TEST_CASE("a renewal on a slow mount leaves trials out, and each in turn") {
  Scenario scenario = requiring(Guarantee::kByteRanges);
  scenario.settings.guarantees = {Guarantee::kByteRanges, Guarantee::kSharedLocks};
  scenario.settings.probe_timeout = Seconds{20};
  scenario.settings.max_generations = 3;
  scenario.pace = Pace::kFixed;
  scenario.disk_delay = Seconds{0.5};
  const JobHistory history = sound_history(scenario);
  CHECK(history.exit_code == kExitOk);
  std::set<Claim> renewed;
  for (std::size_t generation = 1; generation <= 3; ++generation) {
    const std::vector<Assessment>& found = history.generations.at(generation).record.assessments;
    CHECK(std::ranges::count(found, Outcome::kUndecided, &Assessment::outcome) == 2);
    for (const Assessment& each : found) {
      if (each.outcome == Outcome::kHolds && each.claim.guarantee > Guarantee::kExclusion)
        renewed.insert(each.claim);
    }
  }
  CHECK(renewed == scenario.required());
}

TEST_CASE("a renewal that breaks a trial off leaves it undecided, passes, and removes its files") {
  const Guarantee guarantee = GENERATE(from_range(tried_guarantees()));
  if (!is_renewed(guarantee)) return;
  Scenario scenario = requiring(guarantee);
  scenario.settings.locks = {LockKind::kPosix};
  scenario.settings.guarantee_timeout = Seconds{60};
  scenario.pace = Pace::kFixed;
  scenario.disk_delay = Seconds{0.1};
  const std::size_t files = sound_history(scenario).files_left;
  // The litmus takes 0.3 s, so each of these ends the trial in another phase.
  scenario.settings.probe_timeout = Seconds{GENERATE(1.4, 1.8, 2.2)};
  INFO(name(guarantee) << " within " << scenario.settings.probe_timeout.count());
  const JobHistory history = sound_history(scenario);
  CHECK(history.exit_code == kExitOk);
  CHECK(outcome_of(claims_of(guarantee, scenario.settings.locks),
                   history.generations.at(2).record.assessments) == Outcome::kUndecided);
  CHECK(history.files_left == files);
}

TEST_CASE("data is not called coherent if a holder could not read it") {
  Scenario scenario = plain_scenario(2);
  scenario.faults = {{.kind = FaultKind::kCallFails,
                      .at = Seconds{30},
                      .hosts = 0b10,
                      .call = SystemCall::kRead,
                      .error_number = ESTALE}};
  CHECK(sound_history(scenario).generations.at(1).record.data_coherent == std::nullopt);
}

TEST_CASE("hosts that never run at the same time have not raced") {
  const Guarantee guarantee = GENERATE(Guarantee::kExclusiveCreate, Guarantee::kAtomicAppend);
  Scenario scenario = requiring(guarantee, 2);
  scenario.pace = Pace::kFixed;
  scenario.disk_delay = Seconds{1e-5};
  scenario.message_delay = Seconds{0.1};
  CHECK(sound_history(scenario).verdicts.at(0).errors.at(0).detail.ends_with(
      "never ran close enough together to race"));
}

TEST_CASE("renewals leave no file of a trial behind") {
  Scenario scenario = requiring(Guarantee::kFreshData);
  scenario.settings.guarantees = tried_guarantees();
  CHECK(sound_history(scenario).files_left == sound_history(plain_scenario(3)).files_left);
}

TEST_CASE("a refusal names the application, the guarantee and the hosts") {
  Scenario scenario = plain_scenario(3);
  scenario.settings.applications = {Application::kSqlite, Application::kGit};
  scenario.faults = {broken(Guarantee::kFreshData, 0b010)};
  CHECK(sound_history(scenario).verdicts.at(0).errors.at(0).detail ==
        "fresh-data (posix), needed by sqlite, fails: host1 (rank 1) got the posix lock, but not what host0 "
        "(rank 0) had written under it");
}

TEST_CASE("if the root's host alone has another folder, it is the one that is named") {
  Scenario scenario = plain_scenario(4);
  scenario.faults = {{.kind = FaultKind::kPrivateFolder, .hosts = 0b0001}};
  const JobHistory history = sound_history(scenario);
  const std::vector<Error>& errors = history.verdicts.at(0).errors;
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].category == Category::kNotShared);
  CHECK(errors[0].host == "host0");
  CHECK_FALSE(history.scratch_left);
}

TEST_CASE("a holder that has been evicted has lost its lock") {
  Scenario scenario = plain_scenario(3);
  const int number = GENERATE(ESHUTDOWN, EACCES);
  scenario.faults = {{.kind = FaultKind::kLocksDropped, .at = Seconds{90}, .hosts = 0b010},
                     {.kind = FaultKind::kCallFails,
                      .at = Seconds{90},
                      .hosts = 0b010,
                      .call = SystemCall::kOpen,
                      .error_number = number}};
  const Error cause = sound_history(scenario).verdicts.at(0).errors.at(0);
  CHECK(cause.category == Category::kLockLost);
  CHECK(cause.host == "host1");
  CHECK(cause.error_number == number);
}

TEST_CASE("an audit finds each broken guarantee, and no other") {
  const Guarantee guarantee = GENERATE(from_range(tried_guarantees()));
  INFO(name(guarantee));
  const JobHistory history = sound_history(audit_of(3, {broken(guarantee, 0b100)}));
  for (const Assessment& assessment : history.audits.at(0).assessments) {
    CHECK(assessment.outcome ==
          (assessment.claim.guarantee == guarantee ? Outcome::kFails : Outcome::kHolds));
  }
  CHECK(history.exit_code == kExitOk);
}

TEST_CASE("one audit names all faulty hosts, and goes on with the others") {
  const JobHistory history = sound_history(
      audit_of(9, {{.kind = FaultKind::kPrivateFolder, .hosts = 1U << 0U},
                   {.kind = FaultKind::kLocalLocks, .hosts = 1U << 2U, .kinds = {LockKind::kPosix}},
                   {.kind = FaultKind::kCallHangs, .hosts = 1U << 3U, .kinds = {LockKind::kPosix}},
                   {.kind = FaultKind::kProbeThrows, .rank = 5},
                   broken(Guarantee::kFreshData, 1U << 7U)}));
  CHECK(history.audits.at(0).faulty_hosts == HostNames{"host0", "host2", "host3", "host5", "host7"});
  CHECK(outcome_of(claims_of(Application::kGit), history.audits[0].assessments) == Outcome::kFails);
  CHECK(history.exit_code == kExitStartup);
}

TEST_CASE("a census joins the sound hosts that runs of faulty ones keep apart") {
  const FaultKind kind = GENERATE(FaultKind::kLocalLocks, FaultKind::kPrivateFolder);
  const JobHistory history = sound_history(audit_of(12, {{.kind = kind, .hosts = 0b1110'0011'1000}}));
  CHECK(history.audits.at(0).faulty_hosts ==
        HostNames{"host10", "host11", "host3", "host4", "host5", "host9"});
}

TEST_CASE("an audit names the hosts outside the largest lock domain, and all if two are the largest") {
  Scenario scenario = audit_of(5);
  scenario.domain_of_host = {1, 0, 1, 0, 0};
  CHECK(simulate(scenario).history.audits.at(0).faulty_hosts == HostNames{"host0", "host2"});
  scenario.domain_of_host = {1, 0, 1, 0, 2};
  CHECK(simulate(scenario).history.audits.at(0).faulty_hosts.size() == 5);
}

TEST_CASE("an audit goes on to its next folder after one in which every call hangs") {
  Scenario scenario = audit_of(3, {{.kind = FaultKind::kCallHangs, .call = SystemCall::kOpen}});
  scenario.settings.further_directories = {"/other"};
  const JobHistory history = sound_history(scenario);
  REQUIRE(history.audits.size() == 2);
  for (const Assessment& assessment : history.audits[1].assessments)
    CHECK(assessment.outcome == Outcome::kUndecided);
  CHECK(history.exit_code == kExitStartup);
}

TEST_CASE("with more hosts the calls of each host in an audit stay the same") {
  const auto calls_for_each_host = [](std::uint32_t hosts) {
    Scenario scenario = audit_of(hosts);
    scenario.settings.max_contenders = 4;
    scenario.message_delay = Seconds{0};
    scenario.pace = Pace::kFixed;
    const JobHistory history = sound_history(scenario);
    REQUIRE(history.exit_code == kExitOk);
    return history.disk_calls / hosts;
  };
  CHECK(calls_for_each_host(6) == calls_for_each_host(24));
}

}  // namespace
}  // namespace mpid::sim
