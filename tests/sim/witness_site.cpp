#include "sim/witness_site.hpp"

#include <fmt/format.h>

#include "proof/witness.hpp"
#include "sim/job.hpp"

namespace mpid::sim {
namespace {

/// The witnesses have this long to start before any job does.
constexpr Seconds kFirstJobAt{1};
constexpr Seconds kSiteSpan{8};

/// The real Witness, from its start to its end.
class WitnessProcess final : public Process {
 public:
  WitnessProcess(World& its_world, const Scenario& calm, const WitnessPlan& plan, std::uint32_t number)
      : Process(its_world, calm),
        name_(fmt::format("witness{}", number)),
        disk_(*this, name_, plan.place == WitnessPlan::Place::kOtherHost ? number : 0, plan.user,
              plan.directory),
        witness_(disk_,
                 {plan.place == WitnessPlan::Place::kJobsHost ? "host0" : name_,
                  plan.place == WitnessPlan::Place::kJobsHost ||
                          plan.place == WitnessPlan::Place::kContainerOnJobsHost
                      ? "boot"
                      : name_},
                 plan.user) {
    for (const auto& [mishap, at, length] : plan.events) {
      if (mishap == Mishap::kFrozen && at > world.now()) pause(at, at + std::min(length, Seconds{5000}));
    }
    fiber_.run([this] { live(); });
  }

  void stop() { stopping_ = true; }

 private:
  Instant tick() override { return kNever; }

  void live() {
    std::vector<LogLine> lines;
    if (witness_.start(lines)) {
      while (Fiber::sleep(Witness::kPauseBetweenTurns) && !stopping_) {
        witness_.turn(lines);
        for (const LogLine& line : std::exchange(lines, {})) world.note(name_, "logs: " + line.text);
      }
      witness_.stop();
    }
    halt();
  }

  std::string name_;
  ModelWitnessDisk disk_;
  Witness witness_;
  bool stopping_ = false;
  Fiber fiber_{*this};
};

/// One witness of the plan, through its restarts.
class WitnessService {
 public:
  WitnessService(World& world, const WitnessPlan& plan, std::uint32_t number)
      : world_(world), plan_(plan), number_(number) {
    start();
    for (const WitnessPlan::Event& event : plan.events) world.at(event.at, [this, event] { suffer(event); });
  }

 private:
  void start() { lives_.emplace_back(world_, calm_, plan_, number_); }

  void suffer(const WitnessPlan::Event& event) {
    constexpr std::array kNames{"is killed", "crashes with its host", "is stopped",
                                "freezes",   "loses its locks",       "has its files purged"};
    world_.note("FAULT",
                fmt::format("witness{} {}", number_, kNames.at(static_cast<std::size_t>(event.mishap))));
    WitnessProcess& process = lives_.back();
    WitnessMount& mount = *world_.witness_mount;
    switch (event.mishap) {
      case Mishap::kFrozen: return;
      case Mishap::kLosesLocks:
        return mount.for_each_holding(process, [](auto& held) { held.at_server = false; });
      case Mishap::kFilesPurged:
        std::erase_if(mount.nodes, [&](const auto& entry) {
          return std::ranges::count(entry.second->holdings, &process, &WitnessMount::Holding::owner) > 0;
        });
        return;
      case Mishap::kStopped: process.stop(); break;
      case Mishap::kHostCrashes:
        mount.for_each_holding(process, [](auto& held) { held.outlives_owner = true; });
        [[fallthrough]];
      case Mishap::kKilled: process.halt();
    }
    if (event.length != kForever) world_.at(event.at + event.length, [this] { start(); });
  }

  World& world_;
  const WitnessPlan& plan_;
  std::uint32_t number_;
  Scenario calm_;
  std::deque<WitnessProcess> lives_;
};

std::set<LockKind> random_local_kinds(Dice& dice) {
  if (dice.one_in(2)) return {kAllLockKinds.begin(), kAllLockKinds.end()};
  return {static_cast<LockKind>(dice.below(kAllLockKinds.size()))};
}

WitnessPlan random_witness(Dice& dice) {
  WitnessPlan plan{.user = dice.among<UserId>({0, kJobUser}),
                   .directory = dice.among({kJobFolder, kParentFolder})};
  if (dice.one_in(6)) plan.place = static_cast<WitnessPlan::Place>(dice.between(1, 3));
  if (plan.place == WitnessPlan::Place::kLiesOnJobsHost || dice.one_in(10)) plan.user = kJobUser + 1;
  if (dice.one_in(plan.counts() ? 12 : 2)) plan.local = random_local_kinds(dice);
  plan.events.resize(dice.among({0, 1, 1, 2, 2, 6}));
  for (WitnessPlan::Event& event : plan.events) {
    event = {static_cast<Mishap>(dice.below(6)), Seconds{0.5} + dice.up_to(kSiteSpan),
             dice.one_in(4) ? kForever : dice.up_to(Seconds{dice.among({0.01, 1.0, 1.0, 10.0})})};
  }
  // As on a host that is cut off again and again.
  if (plan.events.size() > 2 && dice.one_in(2)) {
    for (WitnessPlan::Event& event : plan.events) event.mishap = Mishap::kLosesLocks;
  }
  return plan;
}

Scenario random_job(Dice& dice, std::uint64_t number) {
  Scenario job = plain_scenario(1);
  job.seed = number;
  job.pace = Pace::kUniform;
  job.host_of_rank.resize(dice.one_in(8) ? 3 : 1);
  Settings& settings = job.settings;
  settings.epoch = sha256(std::to_string(dice.below(1U << 30U)));
  settings.trusted_witnesses = {0, kJobUser};
  settings.workers_per_master = 1;
  settings.locks = dice.among<std::vector<LockKind>>({{LockKind::kFlock, LockKind::kPosix},
                                                      {LockKind::kPosix},
                                                      {kAllLockKinds.begin(), kAllLockKinds.end()}});
  settings.probe_timeout = Seconds{dice.among({3.0, 30.0})};
  settings.shutdown_grace = Seconds{dice.among({1.0, 10.0})};
  settings.interval = Seconds{dice.among({0.0, 0.7, 2.0})};
  settings.jitter = 0.5;
  settings.max_generations.reset();
  settings.command = dice.one_in(3) ? Command::kCheck : Command::kWatch;
  settings.require_cross_host = settings.command == Command::kCheck || !dice.one_in(4);
  if (settings.command == Command::kCheck) return job;
  if (dice.one_in(10)) {
    job.faults.push_back({.kind = dice.among({FaultKind::kCallFails, FaultKind::kCallHangs}),
                          .at = dice.up_to(kSiteSpan),
                          .error_number = dice.among({ENOLCK, ENOTCONN})});
  }
  if (dice.one_in(3)) {
    job.guarded = GuardedCommand{.length = dice.up_to(kSiteSpan / 2), .status = dice.between(0, 1)};
  } else if (dice.one_in(2)) {
    settings.max_generations = dice.between(0, 2);
  } else {
    job.faults.push_back(
        {.kind = FaultKind::kSignalled, .at = kFirstJobAt + kSiteSpan / 2 + dice.up_to(kSiteSpan)});
  }
  return job;
}

void change_mount(World& world, const MountPlan& plan) {
  world.note("FAULT", "the mount of the jobs' host changes");
  WitnessMount& mount = *world.witness_mount;
  const Seconds cache_time = mount.client_of_host.at(0)->cache_time;
  WitnessMount::Client& client = plan.remounted ? mount.mount(0) : *mount.client_of_host.at(0);
  client.cache_time = cache_time;
  client.local = plan.local;
  client.refuses_all = plan.refuses_all;
  client.stalled_until = world.now() + plan.stall;
}

/// The only sound witness that the jobs know is away while their locks are local, and a second one shows
/// that.
void add_passing_fault(Site& site, Dice& dice) {
  const Seconds begins_at = kFirstJobAt + dice.up_to(kSiteSpan);
  const Seconds length = dice.up_to(Seconds{3});
  site.mount = {.changes_at = begins_at, .heals_at = begins_at + length, .local = random_local_kinds(dice)};
  site.witnesses = {
      {.events = {{Mishap::kStopped, begins_at - Seconds{0.5}, length + dice.up_to(Seconds{1})}}},
      {.directory = kParentFolder}};
}

/// The same, but the second witness has local locks too and is slow to answer, and the first comes back for a
/// moment before the jobs' locks turn local.
void add_passing_fault_beside_broken_witness(Site& site, Dice& dice) {
  const Seconds leaves_at = kFirstJobAt + dice.up_to(kSiteSpan / 2);
  const Seconds visits_at = leaves_at + dice.up_to(Seconds{3});
  const Seconds leaves_again_at = visits_at + dice.up_to(Seconds{1});
  const Seconds begins_at = leaves_again_at + dice.up_to(Seconds{1});
  const Seconds heals_at = begins_at + dice.up_to(Seconds{2});
  site.mount = {.changes_at = begins_at, .heals_at = heals_at, .local = random_local_kinds(dice)};
  site.witnesses = {
      {.events = {{Mishap::kStopped, leaves_at, visits_at - leaves_at},
                  {Mishap::kStopped, leaves_again_at, heals_at - leaves_again_at + dice.up_to(Seconds{1})}}},
      {.directory = kParentFolder,
       .local = random_local_kinds(dice),
       .events = {{Mishap::kFrozen, visits_at - dice.up_to(Seconds{1}), dice.up_to(Seconds{3})},
                  {Mishap::kFrozen, heals_at - dice.up_to(Seconds{1}), dice.up_to(Seconds{3})}}}};
}

/// The jobs' locks are local twice. In between, the witness that they know comes back and the second is away.
/// No look is slow enough to meet both a refusal and the second fault.
void add_fault_that_returns(Site& site, Dice& dice) {
  constexpr Seconds kLongestLook{1};
  const auto away = [](Seconds from, Seconds until) {
    constexpr Seconds kTimeToStop{0.5};
    return WitnessPlan::Event{Mishap::kStopped, from - kTimeToStop, until - from + kTimeToStop};
  };
  const Seconds begins_at = kFirstJobAt + dice.up_to(kSiteSpan / 2);
  const Seconds visits_at = begins_at + Seconds{1} + dice.up_to(Seconds{2});
  const Seconds leaves_at = visits_at + Seconds{1};
  const Seconds returns_at = leaves_at + kLongestLook;
  const Seconds heals_at = returns_at + dice.up_to(Seconds{2});
  site.mount = {.changes_at = begins_at,
                .heals_at = heals_at,
                .respite_from = visits_at,
                .respite_until = returns_at,
                .local = random_local_kinds(dice)};
  site.witnesses = {
      {.events = {away(begins_at, visits_at), away(leaves_at, heals_at + kLongestLook)}},
      {.directory = kParentFolder, .events = {away(visits_at, returns_at), away(heals_at, kForever)}}};
}

/// The jobs' mount is sound. A witness with local locks restarts while the sound one does.
void add_restart_beside_broken_witness(Site& site, Dice& dice) {
  const Seconds leaves_at = kFirstJobAt + dice.up_to(kSiteSpan);
  site.mount = {};
  site.witnesses = {
      {.events = {{Mishap::kStopped, leaves_at, Seconds{1}}}},
      {.directory = kParentFolder,
       .local = random_local_kinds(dice),
       .events = {{Mishap::kStopped, leaves_at + dice.up_to(Seconds{2}), dice.up_to(Seconds{1})}}}};
}

}  // namespace

Site random_site(std::uint64_t seed) {
  Dice dice(seed);
  Site site{.cache_time = Seconds{dice.among({0.0, 0.0, 1.0, 20.0})},
            .call_time = Seconds{dice.among({0.001, 0.02, 0.02})}};
  site.witnesses.resize(dice.among({1, 1, 2, 3}));
  for (WitnessPlan& witness : site.witnesses) witness = random_witness(dice);
  if (dice.one_in(2)) {
    MountPlan& mount = site.mount;
    mount.changes_at = dice.one_in(2) ? Seconds{0} : dice.up_to(kSiteSpan);
    mount.remounted = dice.one_in(2);
    const int change = dice.between(0, 9);
    if (change < 7) mount.local = random_local_kinds(dice);
    if (change == 6) mount.refuses_all = true;
    if (change == 7) mount.stall = dice.up_to(Seconds{60});
    if (change < 6 && dice.one_in(4)) mount.heals_at = mount.changes_at + dice.up_to(kSiteSpan);
  }
  if (dice.one_in(4))
    dice.among({add_passing_fault, add_passing_fault_beside_broken_witness, add_fault_that_returns,
                add_restart_beside_broken_witness})(site, dice);
  // The tasks of an array start together.
  const Seconds spread = dice.among({Seconds{0.02}, kSiteSpan / 2});
  const Seconds first = kFirstJobAt + dice.up_to(kSiteSpan / 2 - spread);
  for (std::uint64_t count = dice.among({1, 2, 3, 3, 4, 12}); count > 0; --count)
    site.jobs.emplace_back(first + dice.up_to(spread), random_job(dice, site.jobs.size()));
  return site;
}

SiteSimulation simulate(const Site& site, std::uint64_t seed, bool traced) {
  WitnessMount mount{.call_time = site.call_time};
  World world(seed, traced);
  world.witness_mount = &mount;
  mount.mount(0).cache_time = site.cache_time;
  if (site.mount.changes_at != kForever)
    world.at(site.mount.changes_at, [&] { change_mount(world, site.mount); });
  if (site.mount.respite_until != kForever)
    world.at(site.mount.respite_until, [&] { change_mount(world, site.mount); });
  for (const Seconds time : {site.mount.respite_from, site.mount.heals_at}) {
    if (time == kForever) continue;
    world.at(time, [&] {
      world.note("FAULT", "the locks of the jobs' host heal");
      mount.client_of_host.at(0)->local.clear();
    });
  }
  std::deque<WitnessService> services;
  for (const WitnessPlan& plan : site.witnesses) {
    const auto number = static_cast<std::uint32_t>(services.size() + 1);
    WitnessMount::Client& client = mount.mount(number);
    client.cache_time = site.cache_time;
    client.local = plan.local;
    services.emplace_back(world, plan, number);
  }
  std::vector<std::unique_ptr<Job>> jobs(site.jobs.size());
  for (std::size_t index = 0; index < jobs.size(); ++index)
    world.at(site.jobs[index].first,
             [&, index] { jobs[index] = std::make_unique<Job>(world, site.jobs[index].second); });
  const auto over = [](const std::unique_ptr<Job>& job) { return job && job->over(); };
  world.require(world.run_until([&] { return std::ranges::all_of(jobs, over); }), "every job ends");

  std::vector<JobHistory> histories;
  for (const std::unique_ptr<Job>& job : jobs) {
    if (over(job)) check_job_by_witness(world, site, job->scenario, job->history);
    histories.push_back(job->history);
  }
  return {std::move(histories), world.broken, world.trace};
}

}  // namespace mpid::sim
