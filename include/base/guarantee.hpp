// What an application may rely on in a shared folder. Each guarantee is tested by an experiment.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/lock_kind.hpp"

namespace mpid {

enum class Guarantee : std::uint8_t {
  kCrossHost,
  kExclusion,
  kFreshData,
  kByteRanges,
  kSharedLocks,
  kCloseToOpen,
  kExclusiveCreate,
  kAtomicRename,
  kLockedAppend,
  kAtomicAppend,
  kDisjointWrites,
  kSharedMmap,
};
constexpr Guarantee last_of(Guarantee /*unused*/) { return Guarantee::kSharedMmap; }

/// Which kinds of lock a guarantee is about. It is tested for each of them.
enum class LockUse : std::uint8_t { kNone, kAnyKind, kKindsWithRanges };

struct GuaranteeEntry {
  Guarantee guarantee;
  std::string_view name;
  LockUse locks;
  std::string_view meaning;
};

// clang-format off
inline constexpr auto kGuarantees = std::to_array<GuaranteeEntry>({
    {Guarantee::kCrossHost, "cross-host", LockUse::kNone,
     "Two or more real hosts see one and the same folder."},
    {Guarantee::kExclusion, "exclusion", LockUse::kAnyKind,
     "A held lock is refused to every other process, and a released one is granted."},
    {Guarantee::kFreshData, "fresh-data", LockUse::kAnyKind,
     "A lock's next holder sees the last holder's content and size, even with the file open and cached."},
    {Guarantee::kByteRanges, "byte-ranges", LockUse::kKindsWithRanges,
     "Locks on ranges of a file are independent, and can be upgraded, downgraded and released in part."},
    {Guarantee::kSharedLocks, "shared-locks", LockUse::kAnyKind,
     "Shared locks admit each other, and exclude an exclusive one."},
    {Guarantee::kCloseToOpen, "close-to-open", LockUse::kNone,
     "Whoever opens a file sees what was written before its last close."},
    {Guarantee::kExclusiveCreate, "exclusive-create", LockUse::kNone,
     "Of two hosts that make one name by O_EXCL, mkdir or link, at most one succeeds."},
    {Guarantee::kAtomicRename, "atomic-rename", LockUse::kNone,
     "A reader finds the whole old file or the whole new one during a rename, and the new one after it."},
    {Guarantee::kLockedAppend, "locked-append", LockUse::kAnyKind,
     "O_APPEND writes under a lock go to the true end of the file."},
    {Guarantee::kAtomicAppend, "atomic-append", LockUse::kNone,
     "O_APPEND writes without a lock never overwrite each other."},
    {Guarantee::kDisjointWrites, "disjoint-writes", LockUse::kNone,
     "Writes to different bytes of one page all survive, without a lock."},
    {Guarantee::kSharedMmap, "shared-mmap", LockUse::kNone,
     "A store to a MAP_SHARED mapping is seen on other hosts at once, without msync."},
});
// clang-format on

constexpr const GuaranteeEntry& entry_of(Guarantee guarantee) {
  return kGuarantees.at(static_cast<std::size_t>(guarantee));
}
constexpr std::string_view name(Guarantee guarantee) { return entry_of(guarantee).name; }

/// What one experiment tests: a guarantee, and the kind of lock if the guarantee is about locks.
struct Claim {
  Guarantee guarantee = Guarantee::kCrossHost;
  std::optional<LockKind> kind{};

  auto operator<=>(const Claim&) const = default;
  auto fields() { return std::tie(guarantee, kind); }
};

/// "atomic-rename", "fresh-data (posix)", or for exclusion "posix locks".
std::string describe(const Claim& claim);

/// The claims that `guarantee` stands for with these kinds of lock. Ranges fall back on posix locks.
std::vector<Claim> claims_of(Guarantee guarantee, const std::vector<LockKind>& kinds);

/// From the best to the worst, so the outcome of several claims together is their maximum.
enum class Outcome : std::uint8_t { kHolds, kUndecided, kFails };

constexpr std::string_view name(Outcome outcome) {
  constexpr std::array<std::string_view, 3> kNames{"holds", "undecided", "fails"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

}  // namespace mpid
