// The root's part in the proof. A RenewalSchedule says when a generation is due, plan_experiments what it
// consists of, and a PhaseBarrier when each phase is over. This class joins the three, and judges the
// generation. On one host a WitnessProof takes the place of the litmus.
//
// The root is a Participant too, and sends its requests to itself as to any master.
#pragma once

#include "proof/experiments.hpp"
#include "proof/phase_barrier.hpp"
#include "proof/roll_call.hpp"
#include "proof/witness_proof.hpp"

namespace mpid {

class ProofCoordinator {
 public:
  ProofCoordinator(ProofConfig config, const Topology& topology, RealInstant wall_deadline)
      : config_(std::move(config)), roll_call_(topology), wall_deadline_(wall_deadline) {}
  ProofCoordinator(const ProofCoordinator&) = delete;

  /// Opens generation 0.
  void start(Now now, ProofActions& out) { begin_generation(0, now, out); }
  void receive(Rank from, const ProofReply& reply, Now now, ProofActions& out);
  void looked(WitnessReport report, Now now, ProofActions& out);
  /// `vote_open` says whether a campaign is voting on its end, which puts a renewal off.
  void tick(bool vote_open, Now now, ProofActions& out);
  void stop_renewing() { renewing_ = false; }
  void limit_wait_for_witnesses(WaitLimits limits) { witness_proof_.limit_wait(limits); }
  /// The one generation outside the schedule. One host has none, unless it has had a witness.
  void begin_closing_generation(Now now, ProofActions& out);
  /// Starts nothing more. A generation in flight is neither a success nor a failure, unless it has already
  /// found a fault or missed its deadline: a stop must not hide that.
  void halt(bool job_failed, Now now, ProofActions& out);

  [[nodiscard]] Instant next_tick(bool vote_open, Now now) const;
  [[nodiscard]] bool in_flight() const { return current_ != nullptr; }
  /// The last generation that passed.
  [[nodiscard]] std::optional<Generation> passed() const { return passed_; }
  [[nodiscard]] bool verified() const { return verified_; }
  /// Whether there is anything to prove after start-up.
  [[nodiscard]] bool has_other_hosts() const { return config_.ring.hosts > 1 || by_witness_; }
  /// How many renewals have not failed. None where there are to be none.
  [[nodiscard]] std::optional<std::uint64_t> renewals() const;
  [[nodiscard]] bool synthetic() const { return synthetic_; }
  /// The disk on which the scratch folder is to be removed, if one may exist.
  [[nodiscard]] std::optional<DiskId> scratch() const { return scratch_; }
  /// Of the litmus, so one host has none.
  [[nodiscard]] std::optional<RenewalMetrics> metrics() const;
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  struct InFlight {
    GenerationContext context;
    PhaseBarrier barrier;
    RealInstant began_at;
    std::unique_ptr<Experiment> experiment{};  ///< Null during the roll call.
    std::vector<PlannedExperiment> plan = plan_experiments(context.config, context.generation);
    std::size_t next_experiment = 0;  ///< In `plan`.
    bool deciding = true;
    std::uint32_t lane = 0;
  };

  void begin_generation(Generation generation, Now now, ProofActions& out);
  /// Returns false for a reply that makes no sense in this phase.
  bool accept(MasterIndex master, const ProofReply& reply, ProofActions& out);
  void hurry_if_failed(Instant now);
  void advance(Now now, ProofActions& out);
  /// Returns false if the next experiment of the plan does not apply, or has no phase.
  bool begin_experiment(Now now, ProofActions& out);
  bool request_next_phase(Now now, ProofActions& out);
  void collect_results(Now now, ProofActions& out);
  void conclude_by_witness(Now now, ProofActions& out);
  void conclude(Now now, ProofActions& out, std::optional<WitnessResult> witness = {});
  void conclude_folder(Now now, ProofActions& out);
  void announce(const Header& header, const std::optional<Error>& cause, ProofActions& out) const;

  ProofConfig config_;
  RollCall roll_call_;
  RealInstant wall_deadline_;
  std::optional<RenewalSchedule> schedule_;
  std::unique_ptr<InFlight> current_;
  WitnessProof witness_proof_{config_};
  bool by_witness_ = false;  // Start-up was proved so.
  std::optional<Generation> passed_;
  Digest members_;
  bool renewing_ = true;
  bool halted_ = false;
  bool verified_ = false;
  bool synthetic_ = config_.rehearsal;
  Outcome freshness_ = Outcome::kUndecided;  // Of data under a lock, as last decided.
  std::optional<DiskId> scratch_;
  std::uint32_t trial_lane_ = 1;
  std::vector<Error> audit_errors_;
  std::uint64_t dropped_ = 0;
};

}  // namespace mpid
