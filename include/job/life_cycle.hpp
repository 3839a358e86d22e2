// The life of one rank, from getting its role to its exit. RankCore::enter has what happens in each state.
#pragma once

#include <array>
#include <cstdint>

namespace mpid {

enum class RankState : std::uint8_t {
  kNew,
  kProving,  ///< A master waits for the start-up proof.
  kWorking,
  kWindingDown,     ///< The job is about to stop. Its work winds down, and the proof goes on.
  kStopping,        ///< It winds down and closes its files, and its children do the same.
  kAcknowledged,    ///< It has sent its StopAck.
  kCleaningUp,      ///< The root removes the scratch folder.
  kWritingVerdict,  ///< The root.
  kExited,
  kAborted,
};

enum class Trigger : std::uint8_t {
  kProofNeeded,
  kNoProofNeeded,  ///< On a worker, and under --no-probe.
  kProofPassed,
  kWindDown,  ///< From the parent, or because this rank has asked the root to end the job.
  kStop,
  kWoundDown,     ///< This rank and its children are done, or out of time.
  kAllWoundDown,  ///< The same on the root.
  kCleanedUp,     ///< Or out of time.
  kExit,          ///< From the parent; on the root, once the verdict is written.
  kSomeCannotExit,
  kRootLost,
};

struct Transition {
  RankState from;
  Trigger trigger;
  RankState to;
};

/// A trigger that has no row for the current state is ignored.
// clang-format off
inline constexpr auto kLifeCycle = std::to_array<Transition>({
    {RankState::kNew,            Trigger::kProofNeeded,    RankState::kProving},
    {RankState::kNew,            Trigger::kNoProofNeeded,  RankState::kWorking},
    {RankState::kProving,        Trigger::kProofPassed,    RankState::kWorking},
    {RankState::kProving,        Trigger::kWindDown,       RankState::kWindingDown},
    {RankState::kProving,        Trigger::kStop,           RankState::kStopping},
    {RankState::kWorking,        Trigger::kWindDown,       RankState::kWindingDown},
    {RankState::kWorking,        Trigger::kStop,           RankState::kStopping},
    {RankState::kWindingDown,    Trigger::kStop,           RankState::kStopping},
    {RankState::kStopping,       Trigger::kWoundDown,      RankState::kAcknowledged},
    {RankState::kStopping,       Trigger::kAllWoundDown,   RankState::kCleaningUp},
    {RankState::kStopping,       Trigger::kRootLost,       RankState::kAborted},
    {RankState::kAcknowledged,   Trigger::kExit,           RankState::kExited},
    {RankState::kAcknowledged,   Trigger::kRootLost,       RankState::kAborted},
    {RankState::kCleaningUp,     Trigger::kCleanedUp,      RankState::kWritingVerdict},
    {RankState::kWritingVerdict, Trigger::kExit,           RankState::kExited},
    {RankState::kWritingVerdict, Trigger::kSomeCannotExit, RankState::kAborted},
});
// clang-format on

}  // namespace mpid
