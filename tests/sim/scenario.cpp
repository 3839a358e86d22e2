#include "sim/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "node/terms.hpp"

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

void choose_settings(Dice& dice, Settings& settings) {
  settings.command = dice.among({Command::kWatch, Command::kWatch, Command::kRun, Command::kCheck});
  settings.epoch = sha256(std::to_string(dice.below(1U << 30U)));
  settings.probe_timeout = Seconds{dice.among({0.5, 2.0, 30.0, 40.0})};
  settings.interval = Seconds{dice.one_in(12) ? 45 : dice.among({0.01, 0.2, 2.0})};
  settings.jitter = dice.among({0.0, 0.1, 0.5});
  settings.max_contenders = dice.among<std::uint64_t>({1, 2, 32});
  settings.locks = random_kinds(dice);
  settings.require_fresh_data = dice.one_in(3);
  settings.workers_per_master = dice.among<std::uint64_t>({1, 3, 90});
  settings.max_generations = dice.below(5);
  settings.shutdown_grace = Seconds{dice.among({1.0, 10.0})};
  settings.campaign.lease_ttl = Seconds{dice.among({9.0, 120.0})};
}

Fault random_fault(Dice& dice, Trouble trouble, const Scenario& scenario, std::uint32_t hosts) {
  const Settings& settings = scenario.settings;
  const Seconds timeout = generation_timeout(settings);
  const Seconds generation = settings.interval + 5 * scenario.message_delay + 3 * scenario.disk_delay;
  const Seconds job = generation * static_cast<double>(settings.max_generations.value_or(0) + 1);
  Fault fault{.trouble = trouble,
              .at = dice.one_in(4) ? Seconds{0} : dice.up_to(job),
              .hosts = 1 + dice.below((1U << hosts) - 1),
              .kinds = random_kinds(dice),
              .rank = static_cast<Rank>(dice.below(scenario.host_of_rank.size())),
              .call = static_cast<Call>(dice.below(trouble == Trouble::kCallHangs ? 7 : 6)),
              .length = dice.up_to(timeout / 8)};
  if (trouble == Trouble::kCallFails || trouble == Trouble::kRefusesWith) {
    fault.error_number = dice.one_in(2) ? dice.among({EAGAIN, EACCES, ENOSYS, ENOLCK, 524, EIO, ESTALE})
                                        : static_cast<int>(1 + dice.below(EHWPOISON));
  }
  // A longer one could outlast the local probe or the grace time.
  if (trouble == Trouble::kStall) fault.length = std::min(fault.length, Seconds{0.5});
  if (trouble == Trouble::kLocksDropped) fault.error_number = dice.among({0, EIO});
  if (trouble == Trouble::kVoteOpen || trouble == Trouble::kSuspended) fault.length = dice.up_to(3 * timeout);
  return fault;
}

}  // namespace

bool Fault::on_kind(LockKind kind) const {
  return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
}

std::string Fault::text() const {
  constexpr std::array kTroubles{"late release",    "mandatory locks", "cached misses",   "stall",
                                 "stale data",      "local locks",     "never releases",  "private folder",
                                 "files replaced",  "call fails",      "refuses with",    "call hangs",
                                 "locks dropped",   "probe throws",    "name unreadable", "clock goes back",
                                 "heartbeat fails", "heartbeat hangs", "ignores stop",    "frozen",
                                 "signalled",       "vote open",       "suspended"};
  std::vector<std::string_view> names;
  for (const LockKind kind : kinds) names.push_back(name(kind));
  return fmt::format("{} at {:.6f} s (hosts {:b}, kinds {}, rank {}, call {}, errno {}, length {:.3f} s)",
                     kTroubles.at(static_cast<std::size_t>(trouble)), at.count(), hosts,
                     fmt::join(names, ","), rank, static_cast<int>(call), error_number, length.count());
}

std::string Scenario::text() const {
  std::string text = fmt::format(
      "seed {}: command {}, hosts by rank {}, interval {} s, timeout {} s, {} renewals, {} contenders\n",
      seed, static_cast<int>(settings.command), fmt::join(host_of_rank, " "), settings.interval.count(),
      generation_timeout(settings).count(), settings.max_generations.value_or(0), settings.max_contenders);
  for (const Fault& fault : faults) text += "fault: " + fault.text() + "\n";
  return text;
}

Scenario plain_scenario(std::uint32_t hosts) {
  Scenario scenario{.settings = {.local_probe_timeout = Seconds{5},
                                 .probe_timeout = Seconds{30},
                                 .interval = Seconds{60},
                                 .jitter = 0.1,
                                 .max_contenders = 32,
                                 .locks = {LockKind::kFlock, LockKind::kPosix},
                                 .workers_per_master = 90,
                                 .max_generations = 3,
                                 .shutdown_grace = Seconds{10},
                                 .campaign = {.lease_ttl = Seconds{120}}},
                    .message_delay = Seconds{1e-4},
                    .disk_delay = Seconds{1e-3}};
  for (std::uint32_t host = 0; host < hosts; ++host) scenario.host_of_rank.push_back(host);
  return scenario;
}

Scenario random_scenario(std::uint64_t seed) {
  Dice dice(seed);
  const auto hosts = dice.among<std::uint32_t>({1, 2, 2, 2, 3, 3, 4, 6});
  Scenario scenario = plain_scenario(hosts);
  scenario.seed = seed;
  choose_settings(dice, scenario.settings);
  for (std::uint64_t extra = dice.among<std::uint64_t>({0, 1, 3, 7}); extra > 0; --extra) {
    scenario.host_of_rank.push_back(static_cast<std::uint32_t>(dice.one_in(2) ? 0 : dice.below(hosts)));
  }
  scenario.one_mount = dice.one_in(10);
  scenario.noisy_network = dice.one_in(2);

  // Six phases of two messages and two disk jobs, a late release and a stall come to nine tenths of the
  // timeout.
  const Seconds timeout = generation_timeout(scenario.settings);
  scenario.message_delay = std::min(dice.up_to(timeout / 50), Seconds{0.1});
  scenario.disk_delay = std::min(dice.up_to(timeout / 30), Seconds{0.4});

  bool odd_refusals = false;
  const auto add = [&](Trouble trouble) {
    // A refusal has one errno, so a second such fault would never show.
    if (trouble == Trouble::kRefusesWith && std::exchange(odd_refusals, true)) return;
    scenario.faults.push_back(random_fault(dice, trouble, scenario, hosts));
  };
  for (const Trouble harmless : {Trouble::kLateRelease, Trouble::kMandatoryLocks, Trouble::kCachedMisses,
                                 Trouble::kStall, Trouble::kVoteOpen, Trouble::kSuspended}) {
    if (dice.one_in(4)) add(harmless);
  }
  constexpr auto kFirst = static_cast<std::uint64_t>(Trouble::kStaleData);
  constexpr auto kLast = static_cast<std::uint64_t>(Trouble::kSignalled);
  for (std::uint64_t count = dice.among<std::uint64_t>({0, 1, 1, 1, 2, 3}); count > 0; --count) {
    add(dice.one_in(4) ? dice.among({Trouble::kCallFails, Trouble::kLocalLocks, Trouble::kSignalled})
                       : static_cast<Trouble>(kFirst + dice.below(kLast - kFirst + 1)));
  }
  return scenario;
}

}  // namespace mpid::sim
