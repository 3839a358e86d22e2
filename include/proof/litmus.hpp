// One generation's lock rounds, all at once: every lock is held, refused to others, released, and taken over
// by the next host, which keeps it until the next generation.
#pragma once

#include <optional>
#include <vector>

#include "proof/charter.hpp"
#include "proof/evidence.hpp"
#include "proof/experiment.hpp"

namespace mpid {

class Litmus final : public Experiment {
 public:
  enum class Step : std::uint8_t {
    kMakeScratch,
    kHold,
    kContend,
    kHoldFresh,
    kContendFresh,
    kRelease,
    kReacquire,
    kOver,
  };

  /// A renewal starts at kContend, since its locks are held already. `charter` and `seats` must outlive it.
  Litmus(const Charter& charter, const std::vector<Member>& seats, const std::vector<LockKind>& kinds,
         Generation generation, Step first);

  Phase next_phase() override;
  void record(Seat seat, const std::vector<Task>& tasks, const std::vector<Finding>& findings) override;
  void time_out(Seat seat, const std::string& why) override;

  /// The phase ends although some seats have not answered. Only for a litmus that has failed.
  void cut_phase_short() { fresh_round_sound_ &= step_ != Step::kHoldFresh; }

  [[nodiscard]] bool failed() const { return !evidence_.empty(); }
  /// A kind has passed only if nothing went wrong with it and every planned check was made.
  [[nodiscard]] std::vector<LockCounts> counts() const;
  [[nodiscard]] std::vector<Error> errors() const { return evidence_.errors(); }
  [[nodiscard]] std::optional<bool> data_coherent() const { return data_coherent_; }

 private:
  struct Trial {
    LockCounts counts;
    bool failed = false;
  };

  [[nodiscard]] Step following_step();
  void plan(LockKind kind, Phase& phase) const;
  [[nodiscard]] bool probed_locally(LockKind kind) const;
  void plan_fresh_round(Phase& phase);
  void record_fresh_round(Seat seat, const std::vector<Finding>& findings);
  void count(const Task& task, bool control_passed);
  Trial& trial(LockKind kind);

  const Charter& charter_;
  const std::vector<Member>& seats_;
  Generation generation_;
  Step step_;
  bool begun_ = false;
  bool fresh_round_sound_ = true;
  std::vector<Trial> trials_;
  Evidence evidence_;
  std::optional<bool> data_coherent_;
};

}  // namespace mpid
