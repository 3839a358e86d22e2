// What one master does in one phase of the litmus, and what it may find.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "proof/disk.hpp"

namespace mpid {

enum class Duty : std::uint8_t {
  kMakeScratch,
  kCreate,          ///< Make a file and keep it open.
  kHold,            ///< Make a file and lock it.
  kContend,         ///< Open a file that another master holds, and expect to be refused.
  kContendInChild,  ///< The same, by a second process of the holder's own host.
  kControl,         ///< Take and release a lock that nobody holds.
  kIdentify,        ///< Check that the path still names the file that is open.
  kRelease,         ///< Write the generation's stamp, and unlock.
  kReacquire,       ///< Open, lock, and read the stamp. The lock is kept.
  kRetry,           ///< The same, on the file that a refused kReacquire left open.
  kHoldInChild,
  kKillChild,
  kClose,
  kCloseAll,
  kRemoveScratch,
};
constexpr Duty last_of(Duty /*unused*/) { return Duty::kRemoveScratch; }

struct Task {
  Duty duty = Duty::kContend;
  LockFile file{};

  auto operator<=>(const Task&) const = default;
  auto fields() { return std::tie(duty, file); }
};

enum class Surprise : std::uint8_t {
  kGranted,      ///< A lock that another master holds.
  kRefused,      ///< A lock that should be free.
  kUnsupported,  ///< The mount offers no such locks.
  kMissing,      ///< The scratch folder, or a file in it.
  kReplaced,     ///< The path names another file now.
  kStale,        ///< The lock came, but not what its last holder wrote.
  kFailed,       ///< Any other errno.
};
constexpr Surprise last_of(Surprise /*unused*/) { return Surprise::kFailed; }

/// A task that did not go as it would on a sound file system.
struct Finding {
  Task task{};
  Surprise surprise = Surprise::kFailed;
  int error_number = 0;
  std::string call{};  ///< The failed call and its cause, if one failed.

  /// Stale data may be tolerated, and a released lock may still come. All else fails the generation.
  [[nodiscard]] bool damning() const;

  bool operator==(const Finding&) const = default;
  auto fields() { return std::tie(task, surprise, error_number, call); }
};

/// Does the tasks in order, up to the first damning finding, which a later call that hangs must not hold
/// back. No findings means that each went as it should.
std::vector<Finding> perform(const std::vector<Task>& tasks, std::string_view stamp, Disk& disk);

}  // namespace mpid
