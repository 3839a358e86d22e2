// One simulated job: its hosts, its settings, and all that happens to it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "guard/settings.hpp"
#include "job/settings.hpp"
#include "proof/capability.hpp"
#include "sim/dice.hpp"

namespace mpid::sim {

inline constexpr Seconds kForever = kNever.time_since_epoch();

/// With these, most of a simulated campaign's inputs travel in pieces, and often wait for room.
inline constexpr TransferLimits kTinyTransfers{.large_bytes = 2, .piece_bytes = 100, .room_bytes = 4};

enum class SystemCall : std::uint8_t { kOpen, kLock, kUnlock, kWrite, kRead, kStat, kClose };

enum class FaultKind : std::uint8_t {
  // Of a mount, on `hosts`, and harmless.
  kLateRelease,
  kMandatoryLocks,  ///< As on SMB: refusals are EACCES, and so is I/O past another's lock.
  kCachedMisses,
  kStall,  ///< Calls block until `length` has passed, as in a short grace period.
  // Of a mount, on `hosts`, for `kinds`.
  kBrokenGuarantee,  ///< `guarantee` does not hold.
  kLocalLocks,
  kNeverReleases,
  kPrivateFolder,
  kFilesReplaced,
  kCallFails,    ///< `call` fails with `error_number`.
  kRefusesWith,  ///< A lock that another holds is answered with `error_number`.
  kCallHangs,
  kLocksDropped,  ///< Once. The old holders' writes then fail with `error_number`, unless it is 0.
  // Of `rank`.
  kProbeThrows,
  kNameUnreadable,
  kClockGoesBack,
  kJournalFails,
  kJournalHangs,
  kUnkillableTarget,
  kFrozen,
  kSignalled,
  kStarved,  ///< It runs for 30 ms in every `length`.
  /// Its host is cut off for `length`, which may be for ever: from all others or, the `other_way`, from one.
  kCut,
  // Of the job.
  kCancelled,       ///< Every process gets TERM, each at its own moment within `length`.
  kGuardSignalled,  ///< Guard alone gets TERM.
  kGuardStopped,    ///< Guard alone stands still for `length`.
  kKilled,          ///< The launcher and all ranks get KILL.
  kSuspended,       ///< Every process stands still for about `length`, each from its own moment.
  kSlowLink,        ///< What `rank` sends is held back until `length` has passed.
};

struct Fault {
  FaultKind kind = FaultKind::kLocalLocks;
  Seconds at{};
  std::uint64_t hosts = ~std::uint64_t{0};  ///< A bit for each of the first 64.
  std::vector<LockKind> kinds{kAllLockKinds.begin(), kAllLockKinds.end()};
  Rank rank = kRoot;
  SystemCall call = SystemCall::kLock;
  int error_number = 0;
  Seconds length{};
  Guarantee guarantee = Guarantee::kFreshData;
  bool other_way =
      false;  ///< Some guarantees break in two ways, of which the second may show only in a race.
  std::uint32_t other_host = 0;  ///< Of a cut between two.

  [[nodiscard]] bool on_host(std::uint32_t host) const { return host < 64 && (hosts >> host & 1U) != 0; }
  [[nodiscard]] bool on_kind(LockKind lock) const;
  [[nodiscard]] bool breaks(const Claim& claim) const;
  [[nodiscard]] bool only_a_race_shows() const;
};

/// The command that guard runs.
struct GuardedCommand {
  Seconds length{};
  int status = 0;
  bool ignores_term = false;
  bool exits_0_on_term = false;
  bool leaves_tasks = false;  ///< Those on other hosts go on after its first process has ended.
  bool orders_arrive = true;  ///< The daemon's launcher passes its standard input on.
  OnFailure on_failure = OnFailure::kStop;
};

/// How a delay is drawn from its limit.
enum class Pace : std::uint8_t {
  kUniform,
  kBursty,  ///< Mostly a hundredth of the limit, and now and then up to all of it.
  kFixed,   ///< Always the limit, which makes a trace easy to read.
};

struct Scenario {
  std::uint64_t seed = 0;
  Settings settings{};
  std::optional<GuardedCommand> guarded{};
  std::vector<std::uint32_t> host_of_rank{};
  std::uint32_t launcher_host = 0;  ///< And guard's, which need not have a rank.
  /// Hosts exclude each other only within a domain. Empty for one domain.
  std::vector<std::uint32_t> domain_of_host{};
  bool one_mount = false;                          ///< The hosts are containers on one client.
  std::map<std::uint32_t, Mount> mount_of_host{};  ///< Only in the mount table: the client stays sound.
  Pace pace = Pace::kUniform;
  Seconds message_delay{};
  Seconds disk_delay{};
  Seconds store_delay{};
  Seconds run_length{};
  Seconds suspension_skew{};   ///< How far apart the processes stop, and resume.
  bool noisy_network = false;  ///< Adds duplicated, replayed, forged and malformed messages.
  std::vector<Fault> faults{};

  /// The first fault of this kind, if there is one.
  [[nodiscard]] const Fault* find(FaultKind kind) const;
  [[nodiscard]] bool separates(const Fault& cut, std::uint32_t host, std::uint32_t other) const;
  /// The time limit of a generation, as the manual gives it.
  [[nodiscard]] Seconds timeout() const;
  /// What --require and --for stand for, beyond the hosts and the locks.
  [[nodiscard]] std::set<Claim> required() const;
};

/// A healthy, quick job with one rank on each host, that ends after three renewals.
Scenario plain_scenario(std::uint32_t hosts);
/// The same as a campaign, with one worker on each host, that ends once it is idle.
Scenario plain_campaign(std::uint32_t hosts);
Scenario random_scenario(std::uint64_t seed);

}  // namespace mpid::sim
