// The trials of the locks that the litmus leaves out: those on ranges, and shared ones.
#include "proof/script.hpp"

namespace mpid {
namespace {

/// The ranges lie far beyond the end of the file, where SQLite has its own.
Op on_range(Call call, std::uint32_t first, std::uint32_t length, Expect expect = Expect::kSuccess) {
  constexpr std::uint64_t kBase = std::uint64_t{1} << 30U;
  return {call, expect, {}, kBase + first, length};
}

}  // namespace

// Calls that a mount may lack come before any that waits for a release, so that such a mount fails at once.
Script byte_ranges_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const std::string_view granted = "{0} was granted a range that {1} holds";
  return {.preparation = {{0, kOwner, "ranges", {{kCreate}, {kClose}}}},
          .turns =
              {
                  {0,
                   kOwner,
                   "ranges",
                   {{kOpen}, on_range(kLock, 0, 8), on_range(kLockShared, 16, 8), on_range(kLock, 16, 8)},
                   "{0} could not make its own shared lock on a range exclusive"},
                  {1,
                   kNeighbour,
                   "ranges",
                   {{kOpen}, on_range(kLock, 7, 1, kRefusal), on_range(kLockShared, 16, 1, kRefusal)},
                   granted},
                  {1,
                   kNeighbour,
                   "ranges",
                   {on_range(kLock, 8, 8)},
                   "{0} was refused a free range beside those that {1} holds"},
                  {2,
                   kOwner,
                   "ranges",
                   {on_range(kLockShared, 16, 8), on_range(kUnlock, 0, 4)},
                   "{0} could not make its own exclusive lock on a range shared"},
                  {3, kNeighbour, "ranges", {on_range(kLock, 0, 4, kEventualGrant)}},
                  {3, kNeighbour, "ranges", {on_range(kLockShared, 16, 4, kEventualGrant)}},
                  {4,
                   kNeighbour,
                   "ranges",
                   {on_range(kLock, 4, 1, kRefusal), on_range(kLock, 20, 1, kRefusal),
                    on_range(kLock, 16, 4, kRefusal)},
                   granted},
              },
          .beats_a_cache = false};
}

Script shared_locks_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const std::string_view refused = "{0} was refused a shared {2} lock, though nobody holds an exclusive one";
  return {.preparation = {{0, kOwner, "shared", {{kCreate}, {kClose}}}},
          .turns =
              {
                  {0, kOwner, "shared", {{kOpen}, {kLockShared}}, refused},
                  {1, kNeighbour, "shared", {{kOpen}, {kLockShared}, {kUnlock}}, refused},
                  {2,
                   kNeighbour,
                   "shared",
                   {{kLock, kRefusal}},
                   "{0} was granted an exclusive {2} lock while {1} holds a shared one"},
                  {3, kOwner, "shared", {{kUnlock}, {kLock, kEventualGrant}}},
                  {4,
                   kNeighbour,
                   "shared",
                   {{kLockShared, kRefusal}},
                   "{0} was granted a shared {2} lock while {1} holds an exclusive one"},
              },
          .beats_a_cache = false};
}

}  // namespace mpid
