// The verdict for each fault that real file systems have shown, in the simulator.
#include <cerrno>
#include <set>

#include "sim/job.hpp"
#include "sim/trace.hpp"
#include "unit/catch.hpp"

namespace mpid::sim {
namespace {

constexpr LockKind kFlock = LockKind::kFlock;
constexpr LockKind kPosix = LockKind::kPosix;
constexpr LockKind kOfd = LockKind::kOfd;
constexpr std::uint64_t kAllHosts = 0b111;
constexpr std::uint64_t kSecondHost = 0b010;
constexpr Seconds kBetweenRenewals{90};

JobHistory audited(const Scenario& scenario) {
  Simulation simulation = simulate(scenario, scenario.host_of_rank.size() < 10);
  INFO(describe(scenario) << simulation.trace);
  REQUIRE(simulation.broken == std::vector<std::string>{});
  return std::move(simulation.history);
}

JobHistory with_faults(std::vector<Fault> faults, Scenario scenario = plain_scenario(3)) {
  scenario.faults = std::move(faults);
  return audited(scenario);
}

/// Such as "70 lock_lost in 2".
std::string ending(const JobHistory& history) {
  const Verdict& verdict = history.verdicts.at(0);
  std::string text = std::to_string(verdict.exit_code);
  if (verdict.errors.empty()) return text;
  text.append(" ").append(name(verdict.errors[0].category));
  if (const auto generation = verdict.errors[0].generation) text += " in " + std::to_string(*generation);
  return text;
}

TEST_CASE("a mount passes for exactly the kinds of lock that it shares") {
  struct Row {
    const char* mount;
    Fault fault;
    const char* ending;
  };
  const auto [mount, fault, expected] = GENERATE(values<Row>({
      {"bindfs, sshfs, NFS nolock, Lustre localflock, SMB nobrl, BeeGFS", {}, "65 not_excluded in 0"},
      {"NFS local_lock=flock, GPFS", {.kinds = {kFlock}}, "65 not_excluded in 0"},
      {"MooseFS mfsnobsdlocks on one host",
       {.hosts = kSecondHost, .kinds = {kFlock}},
       "65 not_excluded in 0"},
      {"NFS local_lock=posix", {.kinds = {kPosix, kOfd}}, "65 not_excluded in 0"},
      {"Lustre noflock", {.kind = FaultKind::kCallFails, .error_number = ENOSYS}, "65 unsupported in 0"},
      {"Cray DVS",
       {.kind = FaultKind::kCallFails, .kinds = {kFlock}, .error_number = 524},
       "65 unsupported in 0"},
      {"NFS without lockd", {.kind = FaultKind::kCallFails, .error_number = EAGAIN}, "65 unsupported in 0"},
  }));
  INFO(mount);
  for (const LockKind kind : kAllLockKinds) {
    Scenario scenario = plain_scenario(3);
    scenario.settings.locks = {kind};
    CHECK(ending(with_faults({fault}, scenario)) == (fault.on_kind(kind) ? expected : "0"));
  }
}

TEST_CASE("a fault between two renewals gets its own name") {
  struct Row {
    const char* event;
    Fault fault;
    const char* ending;
  };
  auto [event, fault, expected] = GENERATE(values<Row>({
      {"a brick restarts", {FaultKind::kLocksDropped}, "70 lock_lost in 2"},
      {"a holder outstays its lease",
       {.kind = FaultKind::kLocksDropped, .hosts = kSecondHost, .error_number = EIO},
       "70 lock_lost in 2"},

      {"a host remounts", {.kind = FaultKind::kLocalLocks, .hosts = kSecondHost}, "70 not_excluded in 2"},
      {"a host unmounts", {.kind = FaultKind::kPrivateFolder, .hosts = kSecondHost}, "70 not_shared in 2"},
      {"a brick freezes", {.kind = FaultKind::kCallHangs, .call = SystemCall::kOpen}, "70 timeout in 2"},
      {"the files are restored from a copy", {FaultKind::kFilesReplaced}, "70 lock_lost in 2"},
      {"releases get lost",
       {.kind = FaultKind::kNeverReleases, .hosts = kSecondHost},
       "70 not_released in 2"},
      {"a host starts to refuse every lock",
       {.kind = FaultKind::kCallFails, .hosts = kSecondHost, .error_number = EAGAIN},
       "70 unsupported in 2"},
      {"data goes stale", {FaultKind::kBrokenGuarantee}, "0"},
      {"a clock goes back", {.kind = FaultKind::kClockGoesBack, .rank = 1}, "70 observation in 2"},
      {"a master freezes", {.kind = FaultKind::kFrozen, .rank = 1}, "70 peer_silent"},
      {"the job is suspended for an hour", {.kind = FaultKind::kSuspended, .length = Seconds{3600}}, "0"},
  }));
  INFO(event);
  fault.at = kBetweenRenewals;
  CHECK(ending(with_faults({fault})) == expected);
}

TEST_CASE("a holder notices that its file was replaced, even if its contenders get no answer") {
  Scenario scenario = plain_scenario(3);
  scenario.settings.locks = {kFlock};
  const JobHistory history =
      with_faults({{.kind = FaultKind::kFilesReplaced, .at = kBetweenRenewals},
                   {.kind = FaultKind::kCallHangs, .at = kBetweenRenewals, .call = SystemCall::kOpen}},
                  scenario);
  CHECK(ending(history) == "70 lock_lost in 2");
  CHECK(history.verdicts.at(0).errors.at(0).detail.ends_with("no longer names the file that it holds open"));
}

TEST_CASE("only EAGAIN and EACCES are refusals, and any other errno is a failure with its number") {
  for (int number = 1; number <= EHWPOISON; ++number) {
    // Only contention meets this errno, so taking it for a refusal would pass the generation.
    const JobHistory history =
        with_faults({{.kind = FaultKind::kRefusesWith, .hosts = kSecondHost, .error_number = number}});
    INFO("errno " << number);
    REQUIRE(history.exit_code == (number == EAGAIN || number == EACCES ? kExitOk : kExitStartup));
    for (const Error& error : history.verdicts.at(0).errors) REQUIRE(error.error_number == number);
  }
}

TEST_CASE("a server that restarts and keeps its locks ends the job only if it stalls past the timeout") {
  Scenario scenario = plain_scenario(3);
  scenario.settings.jitter = 0;
  const auto after_stall = [&](Seconds length) {
    scenario.faults = {{.kind = FaultKind::kStall, .at = Seconds{60}, .length = length}};
    return ending(simulate(scenario).history);
  };
  CHECK(after_stall(Seconds{29.9}) == "0");
  CHECK(after_stall(Seconds{30.2}) == "70 timeout in 1");
}

TEST_CASE("a double grant ends the work within seconds, and is not forgotten, whatever hangs beside it") {
  Scenario scenario = plain_scenario(3);
  scenario.settings.jitter = 0;
  scenario.settings.probe_timeout = Seconds{3600};
  const Seconds before{50};
  // On three hosts the same host's later call hangs, or another host's, or the calls of all.
  const std::uint64_t hanging = GENERATE(kSecondHost, std::uint64_t{0b100}, kAllHosts);
  std::vector<Fault> faults{
      {.at = before, .hosts = kSecondHost, .kinds = {kFlock}},
      {.kind = FaultKind::kCallHangs, .at = before, .hosts = hanging, .kinds = {kPosix}}};
  if (GENERATE(false, true)) faults.push_back({.kind = FaultKind::kSignalled, .at = Seconds{60.5}});
  const JobHistory history = with_faults(faults, scenario);
  CHECK(ending(history) == "70 not_excluded in 1");
  CHECK(history.generations.at(1).ended_at < Seconds{67});
}

TEST_CASE("a timeout names the host and the call") {
  const JobHistory history = with_faults(
      {{.kind = FaultKind::kCallHangs, .hosts = kSecondHost, .kinds = {kPosix}, .call = SystemCall::kWrite}});
  CHECK(history.verdicts.at(0).errors.at(0).detail ==
        "after 30 s, host1 (rank 1) is stuck in write(posix-round-1)");
  CHECK(history.ended_at < Seconds{31});
}

TEST_CASE("stale data is reported, and fatal only where fresh data is required") {
  Scenario scenario = plain_scenario(3);
  CHECK(with_faults({}, scenario).generations.at(1).record.data_coherent == true);
  CHECK(with_faults({{FaultKind::kBrokenGuarantee}}, scenario).generations.at(1).record.data_coherent ==
        false);
  scenario.settings.guarantees = {Guarantee::kFreshData};
  CHECK(ending(with_faults({{FaultKind::kBrokenGuarantee}}, scenario)) == "65 stale_data in 0");
}

TEST_CASE("of all partitions of two to four hosts into lock domains, only the trivial one passes") {
  const auto hosts = GENERATE(2U, 3U, 4U);
  Scenario scenario = plain_scenario(hosts);
  scenario.settings.max_contenders = GENERATE(1U, 2U, 32U);
  scenario.settings.max_generations = 0;
  // Every way to give each host one of `hosts` domains, which yields each partition at least once.
  std::vector<std::uint32_t>& domains = scenario.domain_of_host;
  for (std::uint32_t code = 0; code < (hosts == 2 ? 4 : hosts == 3 ? 27 : 256); ++code) {
    domains.clear();
    for (std::uint32_t rest = code; domains.size() < hosts; rest /= hosts) domains.push_back(rest % hosts);
    const bool whole = std::set<std::uint32_t>(domains.begin(), domains.end()).size() == 1;
    CAPTURE(domains);
    REQUIRE(ending(simulate(scenario).history) == (whole ? "0" : "65 not_excluded in 0"));
  }
}

TEST_CASE("check reports on the other kinds and on a killed holder, which never changes its exit code") {
  Scenario scenario = plain_scenario(3);
  scenario.settings.command = Command::kCheck;
  scenario.settings.locks = {kPosix};
  const JobHistory history = with_faults({{.hosts = kAllHosts, .kinds = {kFlock}}}, scenario);
  CHECK(ending(history) == "0");
  const Survey survey = history.generations.at(0).record.survey.value_or(Survey{});
  CHECK_FALSE(survey.locks.at(0).passed);
  CHECK(survey.locks.at(1).passed);
  REQUIRE(survey.killed_holders.size() == 2);
  CHECK((survey.killed_holders[0].freed && survey.killed_holders[1].freed));
  CHECK(ending(with_faults({{.kind = FaultKind::kCallHangs, .kinds = {kOfd}}}, scenario)) == "0");
}

TEST_CASE(
    "a campaign's open vote delays a renewal by one timeout at most, and each renewal has a heartbeat") {
  Scenario scenario = plain_campaign(2);
  scenario.settings.jitter = 0;
  scenario.settings.probe_timeout = Seconds{10};
  // The vote opens after some 56 s, and the second master's ballot is held back until second 82.
  scenario.faults = {{.kind = FaultKind::kSlowLink, .at = Seconds{54}, .rank = 1, .length = Seconds{28}}};
  const auto with_idle_time = [&](double seconds) {
    scenario.settings.campaign.max_idle = Seconds{seconds};
    return simulate(scenario, false, {{{{0}}}}).history;
  };
  CHECK(std::lround(with_idle_time(56).generations.at(1).record.start_delay.count()) == 10);
  scenario.faults.clear();
  const JobHistory without_vote = with_idle_time(70);
  CHECK(std::lround(without_vote.generations.at(1).record.start_delay.count()) == 0);
  // One gains the lease, one follows after a third of it, one opens the renewal, and one the closing proof.
  CHECK(without_vote.ranks.at(1).heartbeats == 4);
}

TEST_CASE("a suspension counts against a lease, but not against a run or a renewal") {
  Scenario scenario = plain_campaign(2);
  scenario.settings.interval = Seconds{0.001};
  const auto after_suspension = [&](double seconds) {
    const Fault fault{.kind = FaultKind::kSuspended, .at = Seconds{0.05}, .length = Seconds{seconds}};
    return ending(with_faults({fault}, scenario));
  };
  CHECK(after_suspension(70) == "0");
  CHECK(after_suspension(130) == "70 lease_lost");
}

TEST_CASE("a master whose clock steps back does no more work, since that may hide the end of its lease") {
  const Fault suspension{.kind = FaultKind::kSuspended, .at = Seconds{0.05}, .length = Seconds{130}};
  const Fault step{.kind = FaultKind::kClockGoesBack, .at = Seconds{1}};
  CHECK(ending(with_faults({suspension, step}, plain_campaign(1))) == "70 observation");
}

TEST_CASE("a master that was suspended for most of its lease sends a heartbeat as soon as it resumes") {
  Scenario scenario = plain_campaign(1);
  scenario.settings.campaign.max_idle = Seconds{200};
  const Fault fault{.kind = FaultKind::kSuspended, .at = Seconds{41}, .length = Seconds{96}};
  CHECK(ending(with_faults({fault}, scenario)) == "0");
}

TEST_CASE("a renewal starts only if the wall time leaves it its timeout and one second") {
  Scenario scenario = plain_scenario(2);
  scenario.settings.jitter = 0;
  scenario.settings.wall_timeout = Seconds{90.9};
  const JobHistory tight = simulate(scenario).history;
  REQUIRE(tight.generations.size() == 2);
  CHECK(tight.generations[1].began_at >= scenario.settings.wall_timeout);  // The closing proof.
  CHECK(tight.verdicts.at(0).stop_reason == StopReason::kWallTimeout);
  scenario.settings.wall_timeout = Seconds{91.1};
  CHECK(simulate(scenario).history.generations.size() == 3);
}

TEST_CASE("under run the timeout is a third of the lease at most") {
  Scenario scenario = plain_campaign(2);
  scenario.settings.campaign.lease_ttl = Seconds{12};
  CHECK(audited(scenario).metrics.at(0).timeout == Seconds{4});
}

TEST_CASE("a job gives a sign of life at least every 30 s, also on one host") {
  Scenario scenario = plain_scenario(1);
  scenario.settings.max_generations.reset();
  scenario.settings.wall_timeout = Seconds{200};
  JobHistory history = simulate(scenario).history;
  history.signs_of_life.push_back(history.ended_at);
  Seconds last{};
  for (const Seconds at : history.signs_of_life) CHECK(at - std::exchange(last, at) <= Seconds{30});
}

TEST_CASE("with more hosts the phases and the calls of each host stay the same, and messages grow in step") {
  const auto one_renewal = [](std::uint32_t hosts) {
    Scenario scenario = plain_scenario(hosts);
    scenario.settings.interval = Seconds{0.1};
    scenario.settings.max_generations = 1;
    scenario.settings.max_contenders = 4;
    const JobHistory history = audited(scenario);
    return std::tuple(history.most_phases, history.disk_calls / hosts, history.proof_messages / (hosts - 1));
  };
  CHECK(one_renewal(16) == one_renewal(128));
}

}  // namespace
}  // namespace mpid::sim
