// A master's part in the proof. It has no renewal timer: it does what the root requests, if the request
// belongs to the very next generation of this job.
#pragma once

#include <map>
#include <set>

#include "proof/actions.hpp"
#include "proof/config.hpp"

namespace mpid {

class Participant {
 public:
  explicit Participant(ProofConfig config) : config_(std::move(config)) {}

  /// `current_call` is what the rank's disk thread is in, if anything.
  void receive(ProofRequest request, const std::string& current_call, Now now, ProofActions& out);
  void observed(Observation observation, ProofActions& out);
  void tasks_done(TasksDone done, Instant now, ProofActions& out);
  void tick(Instant now, ProofActions& out);
  /// Takes no further part. A generation in flight is neither a success nor a failure.
  void halt();

  [[nodiscard]] Instant next_tick() const { return retry_at_; }
  /// Whether the start-up proof has passed.
  [[nodiscard]] bool proved() const { return next_generation_ > 0 && !config_.audits(); }
  /// When the root's next request is to be expected. The rank polls more often around that time.
  [[nodiscard]] RealInstant expected_at() const {
    return schedule_ && !halted_ ? schedule_->due_at() : kRealNever;
  }
  [[nodiscard]] std::optional<RenewalMetrics> metrics() const;
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  /// A lock that was released but has not come yet, and what is left of its task.
  struct Retry {
    OpResult refusal;
    Task task;
  };

  [[nodiscard]] bool expects(const ProofRequest& request) const;
  [[nodiscard]] DiskId disk(std::uint32_t lane) const {
    return {config_.audits() ? static_cast<std::uint32_t>(next_generation_) : 0, lane};
  }
  [[nodiscard]] bool is_timed() const { return pacing_.length > Seconds{0}; }
  void begin_phase(PhaseRequest request, Instant now, ProofActions& out);
  void end_generation(const GenerationResult& result, RealInstant now, ProofActions& out);
  void run(std::vector<Task> tasks, Instant now, ProofActions& out);
  void next_round(bool lost, Instant now, ProofActions& out);
  void send_results(ProofActions& out);
  void reply(decltype(ProofReply::body) body, ProofActions& out);

  ProofConfig config_;
  Generation next_generation_ = 0;
  bool halted_ = false;
  std::uint64_t dropped_ = 0;
  std::optional<RenewalSchedule> schedule_;
  std::optional<Digest> members_;
  std::uint32_t trial_lane_ = 0;

  // The generation in flight.
  std::optional<Header> header_;  // Of its latest phase.
  CallTally calls_made_;
  std::map<DiskId, std::vector<Task>> deferred_;  // Until it has passed.
  std::set<DiskId> lanes_closing_;

  // Its current phase.
  bool owes_reply_ = false;
  bool failure_sent_ = false;
  RunTasks running_;
  Instant running_since_;
  Seconds longest_round_{};
  std::vector<OpResult> results_;
  std::map<std::uint32_t, Retry> retries_;  // By task.
  std::vector<Task> round_;                 // The tasks of a race, or of a phase with a delay.
  Pacing pacing_;
  std::uint32_t rounds_left_ = 0;
  Instant phase_began_at_;
  Seconds retry_pause_{};
  Instant retry_at_ = kNever;
};

}  // namespace mpid
