// The root's steps from a planned stop to the Stop itself: the work ends, and then one more generation runs,
// so that no lasting fault goes unnoticed.
#pragma once

#include "job/settings.hpp"
#include "proof/coordinator.hpp"

namespace mpid {

/// How long a guarded command may take to be gone from all hosts.
inline Seconds time_to_end_command(const Settings& settings) { return settings.shutdown_grace + Seconds{2}; }
/// For the closing generation, and for one that is still in flight. A proof is never hurried as much as a
/// command may be.
inline Seconds time_for_closing_proof(const Settings& settings) {
  return std::max(settings.shutdown_grace, Seconds{5});
}

class Closing {
 public:
  /// Both must outlive it.
  Closing(const Settings& settings, ProofCoordinator& coordinator)
      : settings_(settings), coordinator_(coordinator) {}

  void begin(StopReason reason, Instant now);
  /// Asks for the stop once the closing generation has passed, or it or the command's end is out of time.
  void tick(bool command_gone, Now now, ProofActions& out);
  /// The job has failed.
  void abandon();

  [[nodiscard]] bool begun() const { return state_ != State::kNotBegun; }
  [[nodiscard]] bool under_way() const { return begun() && state_ < State::kPassed; }
  [[nodiscard]] bool passed() const { return state_ == State::kPassed; }
  [[nodiscard]] Instant next_tick() const { return under_way() ? deadline_ : kNever; }

 private:
  enum class State : std::uint8_t {
    kNotBegun,
    kEndingCommand,
    kAwaitingRenewal,  ///< One in flight began too early to count, and cannot be left half done.
    kProving,
    kPassed,
    kUnfinished,
  };

  const Settings& settings_;
  ProofCoordinator& coordinator_;
  State state_ = State::kNotBegun;
  StopReason reason_ = StopReason::kDone;
  Instant deadline_ = kNever;
};

}  // namespace mpid
