#include "sim/scenario.hpp"

#include <algorithm>
#include <cerrno>

namespace mpid::sim {
namespace {

std::vector<LockKind> random_kinds(Dice& dice) {
  const std::uint64_t bits = 1 + dice.below(7);
  std::vector<LockKind> kinds;
  for (const LockKind kind : kAllLockKinds) {
    if ((bits >> static_cast<unsigned>(kind) & 1U) != 0) kinds.push_back(kind);
  }
  return kinds;
}

Guarantee random_guarantee(Dice& dice) {
  return static_cast<Guarantee>(
      dice.between(static_cast<int>(Guarantee::kFreshData), static_cast<int>(last_of(Guarantee{}))));
}

/// A job with trials has that many times more phases in a generation, at most.
double length_of_generation(const Scenario& scenario) {
  return scenario.settings.command == Command::kAudit
             ? 50
             : 1 + 3 * static_cast<double>(scenario.required().size());
}

void choose_settings(Dice& dice, Settings& settings) {
  settings.command = dice.among({Command::kWatch, Command::kWatch, Command::kRun, Command::kCheck});
  settings.epoch = sha256(std::to_string(dice.below(1U << 30U)));
  settings.probe_timeout = Seconds{dice.among({0.5, 2.0, 30.0, 40.0})};
  settings.interval = Seconds{dice.one_in(12) ? 45 : dice.among({0.01, 0.2, 2.0})};
  settings.jitter = dice.among({0.0, 0.1, 0.5});
  settings.max_contenders = dice.among<std::uint64_t>({1, 2, 32});
  settings.locks = random_kinds(dice);
  settings.guarantee_timeout = Seconds{dice.among({1.0, 10.0, 10.0})};
  if (dice.one_in(4)) settings.guarantees.push_back(Guarantee::kFreshData);
  if (dice.one_in(6)) settings.guarantees.push_back(random_guarantee(dice));
  if (dice.one_in(30)) settings.applications.push_back(static_cast<Application>(dice.below(8)));
  if (dice.one_in(100)) settings.command = Command::kAudit;
  if (settings.command == Command::kAudit && dice.one_in(3))
    settings.further_directories.emplace_back("/other");
  settings.workers_per_master = dice.among<std::uint64_t>({1, 3, 90});
  settings.max_generations = dice.below(5);
  settings.shutdown_grace = Seconds{dice.among({1.0, 10.0})};
  settings.campaign.lease_ttl = Seconds{dice.among({9.0, 120.0})};
  settings.campaign.max_idle = Seconds{dice.among({0.2, 1000.0})};
}

/// `span` is about how long the job lasts.
Fault random_fault(Dice& dice, FaultKind kind, const Scenario& scenario, std::uint32_t hosts, Seconds span) {
  const Seconds timeout = scenario.timeout();
  Fault fault{.kind = kind,
              .at = dice.one_in(4) ? Seconds{0} : dice.up_to(span),
              .hosts = 1 + dice.below((1U << hosts) - 1),
              .kinds = random_kinds(dice),
              .rank = static_cast<Rank>(dice.below(scenario.host_of_rank.size())),
              .call = static_cast<SystemCall>(dice.below(kind == FaultKind::kCallHangs ? 7 : 6)),
              .length = dice.up_to(timeout / 8 / length_of_generation(scenario))};
  if (kind == FaultKind::kBrokenGuarantee) {
    const std::set<Claim> required = scenario.required();
    fault.guarantee =
        required.empty() || dice.one_in(3) ? random_guarantee(dice) : required.rbegin()->guarantee;
    fault.other_way = dice.one_in(2);
    if (scenario.settings.command == Command::kAudit) fault.at = Seconds{0};
  }
  if (kind == FaultKind::kCallFails || kind == FaultKind::kRefusesWith) {
    fault.error_number = dice.one_in(2) ? dice.among({EAGAIN, EACCES, ENOSYS, ENOLCK, 524, EIO, ESTALE})
                                        : static_cast<int>(1 + dice.below(EHWPOISON));
  }
  // A longer stall could outlast the local probe or the grace time. A batch system signals within a moment.
  if (kind == FaultKind::kStall || kind == FaultKind::kCancelled)
    fault.length = std::min(fault.length, Seconds{0.4});
  if (kind == FaultKind::kStarved) fault.length = Seconds{dice.among({0.1, 0.33, 1.0})};
  if (kind == FaultKind::kGuardStopped) fault.length = dice.up_to(Seconds{dice.among({1.0, 20.0, 200.0})});
  if (kind == FaultKind::kCut) {
    fault.length = dice.one_in(2) ? kForever : dice.up_to(Seconds{dice.among({15.0, 60.0})});
    fault.other_way = dice.one_in(2);
    fault.other_host = static_cast<std::uint32_t>(dice.below(hosts + 1));
  }
  if (kind == FaultKind::kLocksDropped) fault.error_number = dice.among({0, EIO});
  if (kind == FaultKind::kSuspended) fault.length = dice.up_to(dice.one_in(4) ? Seconds{1000} : 3 * timeout);
  return fault;
}

void choose_faults(Dice& dice, Scenario& scenario, std::uint32_t hosts, bool suspended, Seconds span) {
  const auto add = [&](FaultKind kind) {
    // A refusal has one errno, so a second such fault would never show.
    // The model has one cut, one starved rank and one stop of guard at most.
    const std::array once{FaultKind::kRefusesWith, FaultKind::kCut, FaultKind::kStarved,
                          FaultKind::kGuardStopped};
    if (std::ranges::count(once, kind) > 0 && scenario.find(kind) != nullptr) return;
    if ((kind == FaultKind::kGuardSignalled || kind == FaultKind::kGuardStopped) && !scenario.guarded) return;
    const Fault fault = random_fault(dice, kind, scenario, hosts, span);
    // A client breaks a guarantee in one way only.
    const auto masks_it = [&](const Fault& other) {
      return kind == FaultKind::kBrokenGuarantee && other.kind == kind && other.guarantee == fault.guarantee;
    };
    if (std::ranges::none_of(scenario.faults, masks_it)) scenario.faults.push_back(fault);
  };
  if (suspended) add(FaultKind::kSuspended);
  for (const FaultKind harmless :
       {FaultKind::kLateRelease, FaultKind::kMandatoryLocks, FaultKind::kCachedMisses, FaultKind::kStall}) {
    if (dice.one_in(4)) add(harmless);
  }
  if (dice.one_in(length_of_generation(scenario) > 1 ? 3 : 20)) add(FaultKind::kBrokenGuarantee);
  if (dice.one_in(8)) add(FaultKind::kCut);
  if (dice.one_in(6)) add(FaultKind::kGuardStopped);
  constexpr auto kFirst = static_cast<int>(FaultKind::kBrokenGuarantee);
  constexpr auto kLast = static_cast<int>(FaultKind::kKilled);
  for (int count = dice.among({0, 1, 1, 1, 2, 3}); count > 0; --count) {
    add(dice.one_in(4) ? dice.among({FaultKind::kCallFails, FaultKind::kLocalLocks, FaultKind::kSignalled})
                       : static_cast<FaultKind>(dice.between(kFirst, kLast)));
  }
}

}  // namespace

bool Fault::on_kind(LockKind lock) const { return std::ranges::count(kinds, lock) > 0; }

bool Fault::breaks(const Claim& claim) const {
  return kind == FaultKind::kBrokenGuarantee && guarantee == claim.guarantee &&
         (entry_of(guarantee).locks == LockUse::kNone || on_kind(claim.kind.value()));
}

bool Fault::only_a_race_shows() const {
  return kind == FaultKind::kBrokenGuarantee &&
         (guarantee == Guarantee::kAtomicAppend ||
          (other_way && (guarantee == Guarantee::kExclusiveCreate || guarantee == Guarantee::kAtomicRename)));
}

std::set<Claim> Scenario::required() const {
  std::set<Claim> claims;
  for (const Guarantee guarantee : settings.guarantees)
    std::ranges::copy(claims_of(guarantee, settings.locks), std::inserter(claims, claims.end()));
  for (const Application application : settings.applications)
    std::ranges::copy_if(claims_of(application), std::inserter(claims, claims.end()),
                         [](const Claim& claim) { return claim.guarantee > Guarantee::kExclusion; });
  return claims;
}

const Fault* Scenario::find(FaultKind kind) const {
  const auto found = std::ranges::find(faults, kind, &Fault::kind);
  return found == faults.end() ? nullptr : &*found;
}

bool Scenario::separates(const Fault& cut, std::uint32_t host, std::uint32_t other) const {
  const std::uint32_t victim = host_of_rank.at(cut.rank);
  if (host == other || (host != victim && other != victim)) return false;
  return !cut.other_way || (host == victim ? other : host) == cut.other_host;
}

Seconds Scenario::timeout() const {
  const bool capped =
      settings.command == Command::kRun && settings.campaign.lease_ttl < 3 * settings.probe_timeout;
  return capped ? settings.campaign.lease_ttl / 3 : settings.probe_timeout;
}

Scenario plain_scenario(std::uint32_t hosts) {
  Scenario scenario{.settings = {.directory = "/shared",
                                 .local_probe_timeout = Seconds{5},
                                 .probe_timeout = Seconds{30},
                                 .interval = Seconds{60},
                                 .jitter = 0.1,
                                 .max_contenders = 32,
                                 .locks = {LockKind::kFlock, LockKind::kPosix},
                                 .guarantee_timeout = Seconds{10},
                                 .workers_per_master = 90,
                                 .max_generations = 3,
                                 .shutdown_grace = Seconds{10},
                                 .campaign = {.target = {"./target"},
                                              .run_timeout = Seconds{1},
                                              .lease_ttl = Seconds{120},
                                              .memory_limit = 1U << 30U,
                                              .input_max_bytes = 100,
                                              .result_max_bytes = 1000,
                                              .result_max_objects = 10}},
                    .message_delay = Seconds{1e-4},
                    .disk_delay = Seconds{1e-3},
                    .store_delay = Seconds{1e-3},
                    .run_length = Seconds{0.1}};
  for (std::uint32_t host = 0; host < hosts; ++host) scenario.host_of_rank.push_back(host);
  return scenario;
}

Scenario plain_campaign(std::uint32_t hosts) {
  Scenario scenario = plain_scenario(hosts);
  scenario.settings.command = Command::kRun;
  scenario.settings.max_generations.reset();
  for (std::uint32_t host = 0; host < hosts; ++host) scenario.host_of_rank.push_back(host);
  return scenario;
}

Scenario random_scenario(std::uint64_t seed) {
  Dice dice(seed);
  const auto hosts = dice.among<std::uint32_t>({1, 2, 2, 2, 3, 3, 4, 6});
  Scenario scenario = plain_scenario(hosts);
  Settings& settings = scenario.settings;
  scenario.seed = seed;
  choose_settings(dice, settings);
  for (const Claim& claim : scenario.required()) {
    if (claim.kind) settings.locks.push_back(*claim.kind);
  }
  if (std::ranges::count(settings.applications, Application::kFilelock) > 0)
    settings.locks.push_back(LockKind::kFlock);
  const std::set<LockKind> kinds(settings.locks.begin(), settings.locks.end());
  settings.locks.assign(kinds.begin(), kinds.end());
  const bool campaign = settings.command == Command::kRun;
  for (int extra = std::max(campaign ? 1 : 0, dice.among({0, 1, 3, 7})); extra > 0; --extra) {
    scenario.host_of_rank.push_back(static_cast<std::uint32_t>(dice.one_in(2) ? 0 : dice.below(hosts)));
  }
  if (seed % 2 == 1) settings.campaign.transfers = kTinyTransfers;
  scenario.one_mount = dice.one_in(10);
  scenario.noisy_network = dice.one_in(2);

  // Six phases of two messages and two disk jobs, a late release and a stall come to nine tenths of the
  // timeout. A suspension costs a quarter of a second and the skew, so a job that has one gets quicker calls.
  const Seconds timeout = scenario.timeout();
  const bool suspended = timeout >= Seconds{2} && dice.one_in(3);
  // A mount may also be quick enough for the litmus, and too slow for the trials.
  const double length = length_of_generation(scenario);
  const double quickening = length > 1 ? dice.among({1.0, length, 100 * length, 100 * length}) : 1;
  const Seconds budget = (suspended ? timeout / 2 : timeout) / quickening;
  scenario.message_delay = std::min(dice.up_to(budget / 50), Seconds{0.1});
  scenario.disk_delay = std::min(dice.up_to(budget / 30), Seconds{0.4});
  scenario.store_delay = std::min(scenario.disk_delay, Seconds{0.1});
  scenario.run_length = Seconds{dice.among({0.01, 0.1, 0.6})};
  scenario.suspension_skew = Seconds{0.1};

  const Seconds generation = settings.interval + 5 * scenario.message_delay + 3 * scenario.disk_delay;
  Seconds span = generation * static_cast<double>(*settings.max_generations + 1);
  if (settings.command == Command::kWatch && dice.one_in(2)) {
    if (dice.one_in(4)) span += Seconds{100};  // Long enough for a lease to run out.
    if (span > Seconds{100} && settings.interval < Seconds{2})
      settings.interval = Seconds{dice.among({0, 20})};
    const bool observed = dice.one_in(8);
    scenario.guarded = {.length = dice.up_to(span),
                        .status = dice.among({0, 0, 3}),
                        .ignores_term = dice.one_in(3),
                        .exits_0_on_term = dice.one_in(2),
                        .leaves_tasks = !observed && dice.one_in(6),
                        .orders_arrive = !dice.one_in(8),
                        .on_failure = observed ? OnFailure::kWarn : OnFailure::kStop};
    if (dice.one_in(3)) scenario.launcher_host = static_cast<std::uint32_t>(dice.below(hosts + 1));
    if (!dice.one_in(8)) settings.max_generations.reset();
  } else if (campaign && settings.campaign.max_idle < Seconds{1} && settings.interval >= Seconds{2}) {
    settings.max_generations.reset();  // It runs until it is idle.
    span = 10 * scenario.run_length + generation - settings.interval;
  }
  choose_faults(dice, scenario, hosts, suspended, span);
  return scenario;
}

}  // namespace mpid::sim
