// What takes the place of the litmus on one host: the root looks for witnesses, again and again, until one
// testifies or it has waited long enough.
//
// A witness may die at any time, and that says nothing about the mount. So a generation without one is only
// undecided, unless the mount is no longer the one that was proved.
#pragma once

#include "proof/actions.hpp"
#include "proof/config.hpp"

namespace mpid {

/// When the waits for a witness must end.
struct WaitLimits {
  Instant plain = kNever;
  Instant in_doubt = kNever;  ///< The end of this one fails the job.
};

class WitnessProof {
 public:
  /// `config` must outlive it.
  explicit WitnessProof(const ProofConfig& config) : config_(config) {}

  /// `root` has answered the roll call.
  void begin(Generation generation, const Member& root, Instant now, ProofActions& out);
  void looked(WitnessReport report, Instant now, ProofActions& out);
  void tick(Instant now, ProofActions& out);
  /// For this generation and all later ones.
  void limit_wait(WaitLimits limits) { limits_ = limits; }
  /// Ends the generation, and adds what it has shown to `result`. None if no witness was ever set up.
  std::optional<WitnessResult> finish(Qualification& result, ProofActions& out);
  /// For a renewal that has failed before it came to this.
  [[nodiscard]] WitnessResult skipped(Generation generation) const;
  void abandon() { state_ = State::kIdle; }

  [[nodiscard]] bool under_way() const { return state_ != State::kIdle; }
  [[nodiscard]] bool over() const { return state_ == State::kOver; }
  [[nodiscard]] Instant next_tick() const { return std::min({look_at_, deadline_, limit()}); }

 private:
  enum class State : std::uint8_t { kIdle, kLooking, kOver };

  [[nodiscard]] Instant limit() const { return report_.in_doubt ? limits_.in_doubt : limits_.plain; }
  [[nodiscard]] bool worth_waiting() const;
  void judge(const Testimony& testimony, Qualification& result) const;

  const ProofConfig& config_;
  WaitLimits limits_;
  std::optional<Generation> looking_for_;  // The one whose look has not returned. It may be an earlier one.
  std::uint64_t undecided_renewals_ = 0;

  State state_ = State::kIdle;
  Generation generation_ = 0;
  Member root_;
  Instant look_at_ = kNever;
  Instant last_look_at_ = kNever;
  Instant deadline_ = kNever;
  WitnessReport report_;
};

}  // namespace mpid
