#include "proof/killed_holder.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace mpid {
namespace {

constexpr std::array<std::pair<Seat, Duty>, 4> kScript{
    {{0, Duty::kHoldInChild}, {1, Duty::kContend}, {0, Duty::kKillChild}, {1, Duty::kReacquire}}};

}  // namespace

KilledHolderTrial::KilledHolderTrial(const std::vector<LockKind>& kinds, std::size_t seats)
    : kinds_(kinds), seats_(seats) {}

Phase KilledHolderTrial::next_phase() {
  if (kinds_.empty() || phases_done_ == kScript.size()) return {};
  const auto [seat, duty] = kScript.at(phases_done_++);
  Phase phase(seats_);
  for (const LockKind kind : kinds_) phase[seat].push_back({duty, {kind, Purpose::kOrphan, 0}});
  return phase;
}

void KilledHolderTrial::record(Seat /*seat*/, const std::vector<Task>& tasks,
                               const std::vector<Finding>& findings) {
  for (const Task& task : tasks) {
    const auto finding = std::find_if(findings.begin(), findings.end(),
                                      [&](const Finding& each) { return each.task == task; });
    const bool went_well = finding == findings.end();
    if (task.duty == Duty::kReacquire && (went_well || finding->surprise == Surprise::kRefused)) {
      results_.push_back({task.file.kind, went_well});
    }
    if (!went_well) std::erase(kinds_, task.file.kind);
  }
}

}  // namespace mpid
