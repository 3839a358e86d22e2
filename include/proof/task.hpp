// What the root asks of one master in one phase, and how the master compares the results with those expected.
#pragma once

#include "base/time.hpp"
#include "proof/disk.hpp"

namespace mpid {

/// A few ops on one file. They are made in order, until one does not go as expected.
struct Task {
  std::uint32_t id = 0;  ///< Its position in the root's request.
  ScratchFile file{};
  std::vector<Op> ops{};
  bool close_afterwards = false;  ///< The master closes the file once the generation has passed.

  auto fields() { return std::tie(id, file, ops, close_afterwards); }
};

/// When the tasks of a phase run.
struct Pacing {
  Seconds delay{};
  std::uint32_t rounds = 1;  ///< In a race they run several times.

  /// Makes a quick side and a slow one race for the same time: the rounds are spread over it, and end with
  /// it. Each round then has one task, in turn.
  Seconds length{};
  bool after_stalls = false;      ///< They wait for the calls that have stalled on earlier lanes.
  bool after_generation = false;  ///< The master replies at once, and runs them if the generation passes.

  auto fields() { return std::tie(delay, rounds, length, after_stalls, after_generation); }
};

enum class Anomaly : std::uint8_t {
  kGranted,      ///< A lock that another process holds, or a name that it has made.
  kRefused,      ///< A lock that nobody holds.
  kNotReleased,  ///< A lock that was released is still refused.
  kUnsupported,  ///< The mount offers no such locks.
  kMissing,      ///< The scratch folder, or a file in it.
  kChanged,      ///< A value is not the expected one.
  kFailed,       ///< Any other errno.
};
constexpr Anomaly last_of(Anomaly /*unused*/) { return Anomaly::kFailed; }

/// An op that did not go as expected, or one whose value the root asked for.
struct OpResult {
  std::uint32_t task = 0;
  std::optional<Anomaly> anomaly{};
  int error_number = 0;
  std::string failed_call{};  ///< The call and its cause, in words, if one failed.
  std::string value{};

  /// A released lock may still come. Every other anomaly fails the experiment.
  [[nodiscard]] bool fatal() const { return anomaly && anomaly != Anomaly::kNotReleased; }

  bool operator==(const OpResult&) const = default;
  auto fields() { return std::tie(task, anomaly, error_number, failed_call, value); }
};

/// Asks a disk's thread for `run_tasks`, after all earlier requests to it.
struct RunTasks {
  std::uint64_t ticket = 0;
  std::vector<Task> tasks;
  DiskId disk{};
};

/// How many calls of each sort went as expected, for each kind of lock. A master counts those that it makes,
/// and the root those that it has asked for. Ops whose result does not matter are left out.
class CallTally {
 public:
  void add(LockKind kind, const Op& op);
  void add(const CallTally& other);
  [[nodiscard]] std::vector<std::uint32_t> counts() const { return {counts_.begin(), counts_.end()}; }

 private:
  static constexpr std::size_t kCalls = static_cast<std::size_t>(last_of(Call{})) + 1;

  std::array<std::uint32_t, kAllLockKinds.size() * kCalls> counts_{};
};

struct TasksDone {
  std::uint64_t ticket = 0;
  std::size_t tasks_run = 0;
  std::vector<OpResult> results{};
  DiskId disk{};
  CallTally calls{};
};

/// Runs the tasks in order. It returns after the first fatal result, so that a later call that hangs cannot
/// keep the bad news from the root.
TasksDone run_tasks(const RunTasks& request, Disk& disk);

}  // namespace mpid
