#include <algorithm>

#include "sim/invariants.hpp"
#include "sim/trace.hpp"

namespace mpid::sim {
namespace {

class ProofAudit {
 public:
  ProofAudit(World& world, const Scenario& scenario, const JobHistory& history)
      : world_(world), scenario_(scenario), history_(history) {}

  void run() {
    for (const GenerationHistory& generation : history_.generations) {
      if (generation.record.passed) no_broken_system_passes(generation);
    }
    if (expected_.healthy()) no_healthy_system_fails();
    the_job_ends_in_time();
    the_records_are_true();
    work_runs_only_under_proof();
    for (const Verdict& verdict : history_.verdicts) {
      all_agree(verdict);
      if (verdict.cluster_lock_verified) the_end_is_proved();
    }
  }

 private:
  void require(bool holds, std::string_view promise, const Fault* fault = nullptr) {
    if (!holds)
      world_.require(false, std::string(promise) + (fault != nullptr ? ": " + describe(*fault) : ""));
  }

  [[nodiscard]] bool proved() const {
    return !history_.generations.empty() && history_.generations[0].record.passed;
  }
  [[nodiscard]] bool proof_failed() const {
    return !history_.generations.empty() && !history_.generations.back().record.passed;
  }
  [[nodiscard]] bool lost_a_rank() const {
    return history_.killed || expected_.any_fault({FaultKind::kFrozen, FaultKind::kCut});
  }

  [[nodiscard]] bool locks_voided_during(const GenerationHistory& generation) const {
    return std::ranges::any_of(scenario_.faults, [&](const Fault& fault) {
      const bool voids = fault.kind == FaultKind::kLocalLocks || fault.kind == FaultKind::kFilesReplaced ||
                         fault.kind == FaultKind::kLocksDropped;
      return voids && generation.began_at < fault.at && fault.at <= generation.ended_at;
    });
  }

  /// A master that has its lease renews it before each generation, unless a heartbeat is under way already.
  [[nodiscard]] bool needs_broken_journal(const Fault& fault, const GenerationHistory& generation) const {
    const std::optional<Seconds>& granted_at = history_.ranks.at(fault.rank).lease_granted_at;
    return (fault.kind == FaultKind::kJournalFails || fault.kind == FaultKind::kJournalHangs) &&
           !expected_.signalled() && granted_at && *granted_at < generation.began_at &&
           fault.at + scenario_.store_delay + expected_.slack() < generation.began_at;
  }

  void no_broken_system_passes(const GenerationHistory& generation) {
    for (const Fault& fault : scenario_.faults) {
      // A second fault in mid-generation may free the very lock that the first would have kept.
      if (fault.kind == FaultKind::kNeverReleases && locks_voided_during(generation)) continue;
      const Generation number = generation.record.generation;
      const Seconds tested_from = hangs_in_close(fault) && number > 0
                                      ? history_.generations[number - 1].ended_at
                                      : generation.began_at;
      require(fault.at > tested_from || !expected_.condemns(fault, generation.record.generation),
              "no generation passes that began after a lasting fault", &fault);
      require(!needs_broken_journal(fault, generation), "no generation passes without a heartbeat", &fault);
    }
    for (const DroppedLock& lock : history_.dropped_locks) {
      require(lock.from > generation.began_at || lock.until <= generation.began_at,
              "no generation passes after a held lock was dropped");
    }
  }

  void no_healthy_system_fails() {
    require(history_.verdicts.size() == 1, "a healthy job has a verdict");
    for (const Verdict& verdict : history_.verdicts) {
      const bool interrupted = expected_.signalled() && history_.generations.empty() &&
                               verdict.errors.size() == 1 &&
                               verdict.errors[0].category == Category::kInterrupted;
      require(verdict.exit_code == (interrupted ? 65 : 0), "a healthy job does not fail");
      require(verdict.workers_acked == verdict.workers, "a healthy worker acknowledges");
      require(!history_.scratch_left, "a healthy job removes its scratch folder");
      // A cut that comes after the last acknowledgement may outlast the wait in MPI_Finalize.
      const Fault* cut = scenario_.find(FaultKind::kCut);
      const bool ended_in_cut =
          cut != nullptr && cut->at <= history_.ended_at && history_.ended_at < cut->at + cut->length;
      require(std::ranges::all_of(
                  history_.ranks,
                  [&](const RankHistory& rank) { return rank.exit ? rank.exit->together : ended_in_cut; }),
              "a healthy job does not abort");
      // A cut may hold a reply up until its trial has been given up.
      require(
          scenario_.noisy_network || expected_.any_fault({FaultKind::kCut}) || verdict.dropped_messages == 0,
          "no rightful message is dropped");
      require(!verdict.closing_unfinished || expected_.closing_ran_out_of_time(), "a healthy job closes");
      if (verdict.stop_reason == StopReason::kIdle) {
        require(world_.folder.done() == world_.target.reachable(world_.folder.seeds),
                "an idle campaign has run every input");
      } else if (!expected_.signalled() && !scenario_.guarded) {
        const bool renews = history_.topology.hosts > 1 && settings_.command != Command::kCheck;
        require(history_.generations.size() == 1 + (renews ? settings_.max_generations.value_or(0) : 0),
                "a healthy job makes the generations that were asked for");
      }
    }
  }

  void the_job_ends_in_time() {
    bool someone_can_act = false;
    for (Rank rank = kRoot; rank < std::ssize(history_.ranks); ++rank) {
      const auto freezes_it = [&](const Fault& fault) {
        return (fault.kind == FaultKind::kFrozen && fault.rank == rank) ||
               (fault.kind == FaultKind::kCut && fault.length == kForever &&
                scenario_.separates(fault, scenario_.host_of_rank[rank], scenario_.launcher_host));
      };
      someone_can_act |= !history_.ranks[rank].exit && std::ranges::none_of(scenario_.faults, freezes_it);
    }
    // Without a limit on generations, nothing ends a campaign that has lost a worker to its target.
    const bool may_go_on = expected_.any_fault({FaultKind::kUnkillableTarget}) &&
                           !settings_.max_generations && !history_.stop_began_at &&
                           settings_.command == Command::kRun;
    require(history_.exit_code || !someone_can_act || may_go_on, "the job does not hang");
    // If all ranks froze, only guard can end the job, within bounds of its own.
    if (!history_.exit_code || (history_.killed && !someone_can_act)) return;
    const auto ends_by = [&](Seconds limit, const Fault& fault) {
      require(history_.ended_at <= std::max(limit + expected_.time_to_stop(), expected_.end_after_freezes()),
              "the job ends within its bound", &fault);
    };
    for (const Fault& fault : scenario_.faults) {
      if (fault.kind == FaultKind::kFrozen ||
          (fault.kind == FaultKind::kSignalled &&
           !(scenario_.guarded && expected_.any_fault({FaultKind::kCancelled}))))
        ends_by(fault.at + expected_.time_to_close(), fault);
      // The proof goes on while a cancelled command winds down.
      if (fault.kind == FaultKind::kCancelled && !scenario_.guarded)
        ends_by(fault.at + fault.length + expected_.time_to_close(), fault);
      const bool in_start_up = history_.generations.empty() || fault.at <= history_.generations[0].ended_at;
      const Seconds trials = in_start_up ? expected_.time_for_trials() : Seconds{0};
      if (expected_.condemns(fault, 1) && settings_.interval > Seconds{0})
        ends_by(fault.at + trials + (hangs_in_close(fault) ? 2 : 1) * expected_.time_to_notice(), fault);
      const RankHistory& rank = history_.ranks.at(fault.rank);
      if ((fault.kind == FaultKind::kJournalFails || fault.kind == FaultKind::kJournalHangs) &&
          rank.first_work_at) {
        const Seconds next_tick{3};
        ends_by(std::max(fault.at, *rank.first_work_at + Seconds{1}) + settings_.campaign.lease_ttl +
                    settings_.probe_timeout + next_tick,
                fault);
      }
    }
  }

  void the_records_are_true() {
    std::set<Digest> transcripts;
    const std::uint64_t hosts = history_.topology.hosts;
    const std::uint64_t masters = history_.topology.masters.size();
    for (std::size_t i = 0; i < history_.generations.size(); ++i) {
      const Qualification& proof = history_.generations[i].record;
      const bool crossed = proof.passed && hosts > 1;
      require(proof.generation == i, "no generation is skipped or repeated");
      require(proof.passed || i + 1 == history_.generations.size(), "a failed generation is the last");
      require(proof.passed == proof.errors.empty(), "a generation has errors if and only if it failed");
      require(proof.cluster_lock_verified == (crossed && !scenario_.one_mount),
              "only a pass across clients is verified");
      require(proof.transcript.has_value() == crossed,
              "a pass across hosts has a transcript, and nothing else");
      require(!proof.transcript || transcripts.insert(*proof.transcript).second, "no transcript repeats");
      require(proof.start_delay >= Seconds{0}, "no renewal begins early");
      require(proof.passed || history_.exit_code != 0, "no job exits 0 after a failed generation");
      for (const LockCounts& counts : crossed ? proof.locks : std::vector<LockCounts>{}) {
        require(counts == LockCounts{counts.kind, true, hosts,
                                     hosts * std::min(masters - 1, settings_.max_contenders), hosts, masters},
                "a pass has the counts of all its checks");
      }
    }
    require(history_.metrics.empty() || history_.metrics.size() == history_.generations.size(),
            "each generation has its metrics record");
    require(history_.verdicts.size() == 1 ||
                (history_.verdicts.empty() && (lost_a_rank() || !history_.exit_code)),
            "there is exactly one verdict");
  }

  void work_runs_only_under_proof() {
    for (const RankHistory& rank : history_.ranks) {
      require(!rank.first_work_at || (proved() && *rank.first_work_at >= history_.generations[0].ended_at),
              "no work begins before the proof");
      if (!proof_failed() || lost_a_rank()) continue;
      require(rank.last_work_at <= history_.generations.back().ended_at + expected_.slack() + Seconds{0.01},
              "no work outlives the proof");
    }
  }

  void the_end_is_proved() {
    const bool made_all = settings_.max_generations && !scenario_.guarded &&
                          history_.generations.size() > *settings_.max_generations;
    const bool only_just_ended =
        history_.generations.back().ended_at + Seconds{1e-6} >= history_.stop_began_at;
    require(((made_all || history_.generations.size() == 1) && only_just_ended) ||
                history_.generations.back().began_at >= history_.closing_began_at.value_or(kForever),
            "a verified job has a generation that began after its planned stop, or ended with it");
  }

  void all_agree(const Verdict& verdict) {
    require((verdict.exit_code == 0) == verdict.errors.empty(),
            "a verdict has errors if and only if it is a failure");
    require(verdict.exit_code != 0 || verdict.workers_acked == verdict.workers, "exit 0 needs all workers");
    require(verdict.exit_code == 0 || !verdict.cluster_lock_verified, "a failed job is not verified");
    require(verdict.exit_code == 0 ? proved() : verdict.exit_code == (proved() ? 70 : 65),
            "the exit code is that of the stage");
    // A starved rank's grace time lasts longer than the root waits.
    const bool given_up = expected_.any_fault({FaultKind::kStarved}) &&
                          std::ranges::count(verdict.errors, Category::kPeerSilent, &Error::category) > 0;
    if (lost_a_rank() || given_up) return;
    for (const RankHistory& rank : history_.ranks) {
      require(!rank.exit || rank.exit->exit_code == verdict.exit_code, "all ranks exit with one code");
    }
    const auto plan = [](const std::optional<RenewalMetrics>& metrics) {
      const RenewalMetrics m = metrics.value_or(RenewalMetrics{});
      return std::tuple(m.generation, m.in_flight_generation, m.attempts, m.successes, m.failures,
                        m.last_scheduled_interval, m.next_scheduled_interval);
    };
    for (const MasterSummary& master : verdict.masters) {
      require(plan(master.metrics) == plan(verdict.masters[0].metrics), "masters agree on the renewals");
      require(!proof_failed() || master.error == verdict.errors.at(0), "masters agree on the cause");
    }
  }

  World& world_;
  const Scenario& scenario_;
  const JobHistory& history_;
  const Settings& settings_ = scenario_.settings;
  Expectations expected_{scenario_, history_};
};

}  // namespace

void check_proof(World& world, const Scenario& scenario, const JobHistory& history) {
  ProofAudit(world, scenario, history).run();
}

}  // namespace mpid::sim
