// One simulated job: its hosts, its settings, and all that befalls it.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "base/ids.hpp"
#include "node/settings.hpp"

namespace mpid::sim {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  // The standard distributions differ between libraries, and a seed must replay anywhere.
  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  bool one_in(std::uint64_t n) { return below(n) == 0; }
  Seconds up_to(Seconds limit) { return limit * (static_cast<double>(engine_() >> 11U) * 0x1p-53); }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

enum class Call : std::uint8_t { kOpen, kLock, kUnlock, kWrite, kRead, kStat, kClose };

enum class Trouble : std::uint8_t {
  // Of a mount, on `hosts`, and harmless.
  kLateRelease,
  kMandatoryLocks,  ///< As on SMB: refusals are EACCES, and so is I/O past another's lock.
  kCachedMisses,
  kStall,  ///< Calls block until `length` has passed, as in a short grace period.
  // Of a mount, on `hosts`, for `kinds`.
  kStaleData,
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
  kHeartbeatFails,
  kHeartbeatHangs,
  kIgnoresStop,
  kFrozen,
  kSignalled,
  // Of the job, and harmless.
  kVoteOpen,   ///< For `length`.
  kSuspended,  ///< All ranks stand still for `length`.
};

struct Fault {
  Trouble trouble = Trouble::kLocalLocks;
  Seconds at{};
  std::uint64_t hosts = ~std::uint64_t{0};  ///< A bit for each of the first 64.
  std::vector<LockKind> kinds{kAllLockKinds.begin(), kAllLockKinds.end()};
  Rank rank = kRoot;
  Call call = Call::kLock;
  int error_number = 0;
  Seconds length{};

  [[nodiscard]] bool on_host(std::uint32_t host) const { return host < 64 && (hosts >> host & 1U) != 0; }
  [[nodiscard]] bool on_kind(LockKind kind) const;
  [[nodiscard]] std::string text() const;
};

struct Scenario {
  std::uint64_t seed = 0;
  Settings settings{};
  std::vector<std::uint32_t> host_of_rank{};
  /// Hosts exclude each other only within a domain. Empty for one domain.
  std::vector<std::uint32_t> domain_of_host{};
  bool one_mount = false;  ///< The hosts are containers on one client.
  Seconds message_delay{};
  Seconds disk_delay{};
  bool noisy_network = false;  ///< Adds duplicated, replayed, forged and malformed messages.
  std::vector<Fault> faults{};

  [[nodiscard]] std::string text() const;
};

/// A healthy, quick job with one rank on each host, that ends after three renewals.
Scenario plain_scenario(std::uint32_t hosts);
Scenario random_scenario(std::uint64_t seed);

}  // namespace mpid::sim
