#include "campaign/policy.hpp"

#include <cmath>

namespace mpid::campaign {
namespace {

/// A retry solves again what the pass before it did. With this growth that is a third of its time at most.
constexpr double kCapGrowth = 4;

constexpr Pass kFirstLongerPass = 2;

constexpr std::size_t kManyEdges = 8;
constexpr std::size_t kSomeEdges = 3;

constexpr std::uint64_t kValuableForEachInReserve = 4;

}  // namespace

// Many new edges are new code, with many branches to solve. A single one is often an error exit.
Priority priority_for(std::size_t new_edges) {
  if (new_edges >= kManyEdges) return Priority::kManyNewEdges;
  if (new_edges >= kSomeEdges) return Priority::kSomeNewEdges;
  return new_edges > 0 ? Priority::kNewEdge : Priority::kNewCount;
}

std::optional<Seconds> cap_of(Pass pass, const CampaignSettings& settings) {
  const Seconds cap = settings.solve_cap * std::pow(kCapGrowth, std::max(0, pass - 1));
  const bool applies =
      settings.guided() && cap > Seconds{0} && cap < settings.run_timeout && pass < kLastPass;
  return applies ? std::optional(cap) : std::nullopt;
}

// The shared map lets the solver try a branch only once, but what it makes of a branch depends on the input.
// So each input runs again without the map, and those that have added an edge do so first. A finding is
// final: most outputs of a crash would crash too, and each would be solved afresh in its turn.
Pass next_pass(const FinishedRun& run, const CampaignSettings& settings) {
  if (!settings.guided() || (run.symptom && run.symptom->kind != FindingKind::kCramped)) return kNoPass;
  const Queued& input = run.queued;
  if (input.pass == kFirstPass && settings.solver_map)
    return input.priority <= Priority::kNewEdge ? kFirstPass + 1 : kFirstLongerPass;
  return run.capped ? std::max<Pass>(input.pass + 1, kFirstLongerPass) : kNoPass;
}

void Reserve::count(const Appraisal& stored) {
  valuable_ += stored.priority < Priority::kOrdinary ? 1 : 0;
  expendable_ += stored.expendable ? 1 : 0;
}

bool Reserve::has_room() const { return expendable_ < smallest_ + valuable_ / kValuableForEachInReserve; }

}  // namespace mpid::campaign
