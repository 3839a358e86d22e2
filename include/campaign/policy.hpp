// What runs next, for how long, and what is kept. docs/guidance.md has the same as a table.
#pragma once

#include "campaign/messages.hpp"

namespace mpid::campaign {

/// A worker reports a run once its replays have taken so many times -t.
inline constexpr int kTimeoutsForReplays = 2;

/// Inputs wait in lanes, and the lowest is served first: replays, first runs by priority, and retries by
/// pass.
using Lane = std::size_t;
inline constexpr Lane kReplayLane = 0;
inline constexpr Lane kSeedLane = 1;
inline constexpr Lane kOrdinaryLane = kSeedLane + static_cast<Lane>(Priority::kOrdinary);
inline constexpr Lane kLanes = kOrdinaryLane + kLastPass + 1;

constexpr Lane lane_of(const Queued& input) {
  if (input.needs_replay) return kReplayLane;
  if (input.pass == kFirstPass) return kSeedLane + static_cast<Lane>(input.priority);
  return kOrdinaryLane + std::min(input.pass, kLastPass);
}

/// Of an input that adds some feature.
Priority priority_for(std::size_t new_edges);

/// None if only -t limits the run.
std::optional<Seconds> cap_of(Pass pass, const CampaignSettings& settings);

/// kNoPass if the input is done.
Pass next_pass(const FinishedRun& run, const CampaignSettings& settings);

/// Bounds the inputs that are stored though they add no coverage. The solver needs some of them as steps:
/// through a loop that compares a keyword, AFL++ sees no progress from the fourth letter to the eighth.
class Reserve {
 public:
  explicit Reserve(const CampaignSettings& settings) : smallest_(settings.smallest_reserve) {}

  void count(const Appraisal& stored);
  [[nodiscard]] bool has_room() const;

 private:
  std::uint64_t smallest_;
  std::uint64_t valuable_ = 0;
  std::uint64_t expendable_ = 0;
};

}  // namespace mpid::campaign
