#include "proof/task.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace mpid {
namespace {

/// What a failed call means. Nothing if it was meant to fail in this way.
std::optional<Anomaly> classify(const Op& op, const IoError& error) {
  using enum Call;
  const int error_number = error.number;
  if (op.call == kLock || op.call == kLockShared || error.call == kChildLock) {
    if (!is_refusal(error_number))
      return is_unsupported(error_number) ? Anomaly::kUnsupported : Anomaly::kFailed;
    if (op.expect == Expect::kRefusal) return std::nullopt;
    return op.expect == Expect::kEventualGrant ? Anomaly::kNotReleased : Anomaly::kRefused;
  }
  if (op.expect == Expect::kValueOrErrno) return std::nullopt;
  if (op.expect == Expect::kIfOffered && (error_number == EPERM || is_unsupported(error_number)))
    return std::nullopt;
  if (op.expect == Expect::kNameTaken && error_number == EEXIST) return std::nullopt;
  const bool by_path = op.call == kCreate || op.call == kOpen || op.call == kStatPath;
  return by_path && error_number == ENOENT ? Anomaly::kMissing : Anomaly::kFailed;
}

/// What the value of a call that succeeded means.
std::optional<Anomaly> classify(const Op& op, const std::string& value, const std::string& last_value) {
  if (op.expect == Expect::kRefusal || op.expect == Expect::kNameTaken) return Anomaly::kGranted;
  if (op.expect == Expect::kSameValue && value != last_value) return Anomaly::kChanged;
  if (op.expect == Expect::kData && value != op.data) return Anomaly::kChanged;
  return std::nullopt;
}

std::string runs_of(std::string_view bytes) {
  std::string runs;
  for (std::size_t length = 0; !bytes.empty() && runs.size() < kMaxValueBytes; bytes.remove_prefix(length)) {
    length = std::min(bytes.find_first_not_of(bytes.front()), bytes.size());
    runs += fmt::format("{}{} ", bytes.front(), length);
  }
  return runs;
}

void run_task(const Task& task, Disk& disk, TasksDone& done) {
  std::optional<Anomaly> anomaly;
  std::string last_value;
  for (const Op& op : task.ops) {
    const bool undoes = op.expect == Expect::kUndo;
    if (op.expect != Expect::kAnything && anomaly.has_value() != undoes) continue;
    const Io<std::string> value = disk.perform(task.file, op);
    if (op.expect == Expect::kAnything || undoes) continue;
    anomaly = value ? classify(op, *value, last_value) : classify(op, value.error());
    if (!anomaly) done.calls.add(task.file.kind, op);
    last_value = !value ? "" : op.expect == Expect::kRuns ? runs_of(*value) : *value;
    const bool for_root =
        op.expect == Expect::kValue || op.expect == Expect::kRuns || op.expect == Expect::kValueOrErrno;
    if (!anomaly && !for_root) continue;
    OpResult& result =
        done.results.emplace_back(OpResult{.task = task.id, .anomaly = anomaly, .value = last_value});
    if (value) continue;
    const bool child_failed = op.call == Call::kLockInChild && value.error().call != kChildLock;
    result.error_number = child_failed ? ECHILD : value.error().number;
    result.failed_call = one_line(value.error().text());
  }
}

}  // namespace

std::string ScratchFile::name() const {
  if (round > 0) return fmt::format("{}-{}.{}", label, number, round);
  if (purpose == Purpose::kLabelled) return fmt::format("{}-{}", label, number);
  constexpr std::array<std::string_view, 6> kPurposes{"round", "control", "fresh", "orphan", "", "folder"};
  return fmt::format("{}-{}-{}", mpid::name(kind), kPurposes.at(static_cast<std::size_t>(purpose)), number);
}

void CallTally::add(LockKind kind, const Op& op) {
  if (op.expect == Expect::kAnything || op.expect == Expect::kUndo) return;
  ++counts_.at(static_cast<std::size_t>(kind) * kCalls + static_cast<std::size_t>(op.call));
}

void CallTally::add(const CallTally& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
}

TasksDone run_tasks(const RunTasks& request, Disk& disk) {
  TasksDone done{.ticket = request.ticket, .disk = request.disk};
  while (done.tasks_run < request.tasks.size() && (done.results.empty() || !done.results.back().fatal())) {
    run_task(request.tasks[done.tasks_run++], disk, done);
  }
  disk.end_request();
  return done;
}

}  // namespace mpid
