// How a job ends: the reasons, the errors, and the exit code that follows from them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/guarantee.hpp"
#include "base/ids.hpp"

namespace mpid {

inline constexpr int kExitOk = 0;
inline constexpr int kExitUsage = 64;
inline constexpr int kExitStartup = 65;
inline constexpr int kExitFailure = 70;

enum class StopReason : std::uint8_t { kDone, kIdle, kLimit, kWallTimeout, kSignal, kFailure };
constexpr StopReason last_of(StopReason /*unused*/) { return StopReason::kFailure; }

enum class Stage : std::uint8_t { kSettings, kStartup, kRenewal, kRunning, kShutdown };
constexpr Stage last_of(Stage /*unused*/) { return Stage::kShutdown; }

enum class Category : std::uint8_t {
  kUsage,
  kObservation,
  kNotExcluded,
  kLockLost,
  kNotReleased,
  kUnsupported,
  kNotShared,
  kStaleData,
  kSingleHost,
  kTimeout,
  kIoError,
  kPeerSilent,
  kInUse,
  kLeaseLost,
  kTarget,
  kInterrupted,
  kBrokenGuarantee,
};
constexpr Category last_of(Category /*unused*/) { return Category::kBrokenGuarantee; }

struct Error {
  Stage stage = Stage::kRunning;
  Category category = Category::kIoError;
  std::optional<Generation> generation{};
  std::optional<Rank> rank{};
  std::string host{};
  std::optional<LockKind> lock_kind{};
  int error_number = 0;  ///< 0 where no system call failed.
  std::string detail{};
  /// The other party, such as the holder of a lock that `rank` was granted too. Either mount may be at fault.
  std::optional<Rank> other_rank{};
  std::optional<Guarantee> guarantee{};  ///< The one whose experiment met it, unless that was the litmus.

  bool operator==(const Error&) const = default;
  auto fields() {
    return std::tie(stage, category, generation, rank, host, lock_kind, error_number, detail, other_rank,
                    guarantee);
  }
};

/// Asks for the end of the job. Any rank may ask, and the root decides.
struct StopRequest {
  StopReason reason = StopReason::kFailure;
  std::vector<Error> errors{};  ///< Root cause first. None for a planned stop.

  static StopRequest after(Error failure) { return {StopReason::kFailure, {std::move(failure)}}; }
  auto fields() { return std::tie(reason, errors); }
};

/// The exit code of a job whose root cause is `cause`.
int exit_code(const Error& cause);

/// The names that records use.
std::string_view name(StopReason reason);
std::string_view name(Stage stage);
std::string_view name(Category category);

}  // namespace mpid
