// What must hold in every history, whatever the scenario. Each promise that was not kept is added to the
// world.
//
// The time bounds are those of the manual, written out again here. None comes from the product's constants,
// so a mistake there cannot move them.
#pragma once

#include "sim/history.hpp"
#include "sim/world.hpp"

namespace mpid::sim {

void check_proof(World& world, const Scenario& scenario, const JobHistory& history);
void check_guarantees(World& world, const Scenario& scenario, const JobHistory& history);
void check_guard(World& world, const Scenario& scenario, const JobHistory& history);

/// A renewal with one contender for each lock closes files only once it has passed, which holds up the next.
inline bool hangs_in_close(const Fault& fault) {
  return fault.kind == FaultKind::kCallHangs && fault.call == SystemCall::kClose;
}

/// What the faults of a scenario should lead to, and how soon.
class Expectations {
 public:
  Expectations(const Scenario& scenario, const JobHistory& history)
      : scenario_(scenario), history_(history) {}

  [[nodiscard]] bool any_fault(std::initializer_list<FaultKind> kinds) const;
  /// Whether `generation` must fail if it begins after `fault`.
  [[nodiscard]] bool condemns(const Fault& fault, Generation generation) const;
  /// Whether no fault may make the job fail.
  [[nodiscard]] bool healthy() const;
  /// Whether the mount is so quick that every trial can come to a result in time.
  [[nodiscard]] bool quick() const;
  /// Whether a signal asks the job to stop, at some time.
  [[nodiscard]] bool signalled() const {
    return any_fault({FaultKind::kSignalled, FaultKind::kCancelled, FaultKind::kGuardSignalled});
  }

  /// For a few messages, and for a suspension or a passing cut, in which nothing can be asked of a job.
  [[nodiscard]] Seconds slack() const;
  /// From a lasting fault to the failure of a generation.
  [[nodiscard]] Seconds time_to_notice() const;
  /// What the trials of start-up may add to that.
  [[nodiscard]] Seconds time_for_trials() const;
  /// From a planned stop to the root's decision.
  [[nodiscard]] Seconds time_to_close() const;
  /// Whether the closing proof had all its time, on a mount or a network that was too slow for it.
  [[nodiscard]] bool closing_ran_out_of_time() const;
  /// From the root's decision to the exit of the job.
  [[nodiscard]] Seconds time_to_stop() const;
  /// By when a job must have ended in which ranks froze. 0 if none did.
  [[nodiscard]] Seconds end_after_freezes() const;

 private:
  [[nodiscard]] bool on_deciding_kind(const Fault& fault) const;
  [[nodiscard]] bool harmless(const Fault& fault) const;

  const Scenario& scenario_;
  const JobHistory& history_;
  const Settings& settings_ = scenario_.settings;
};

}  // namespace mpid::sim
