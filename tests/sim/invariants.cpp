#include "sim/invariants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <tuple>

namespace mpid::sim {
namespace {

class Audit {
 public:
  Audit(const Scenario& scenario, const History& history)
      : scenario_(scenario),
        settings_(scenario.settings),
        history_(history),
        timeout_(generation_timeout(settings_)),
        lag_(4 * scenario.message_delay + Seconds{1e-3}) {}

  std::vector<std::string> run() {
    no_broken_system_passes();
    no_healthy_system_fails();
    the_job_ends_in_time();
    the_records_are_true();
    work_runs_only_under_proof();
    for (const Verdict& verdict : history_.verdicts) all_agree(verdict);
    return broken_;
  }

 private:
  void expect(bool holds, const char* promise, const Fault* fault = nullptr) {
    if (!holds) broken_.push_back(fault == nullptr ? promise : fmt::format("{}: {}", promise, fault->text()));
  }

  [[nodiscard]] bool any_fault(std::initializer_list<Trouble> troubles) const {
    return std::any_of(scenario_.faults.begin(), scenario_.faults.end(), [&](const Fault& fault) {
      return std::find(troubles.begin(), troubles.end(), fault.trouble) != troubles.end();
    });
  }

  [[nodiscard]] bool on_deciding_kind(const Fault& fault) const {
    return history_.topology.hosts > 1 && std::any_of(settings_.locks.begin(), settings_.locks.end(),
                                                      [&](LockKind kind) { return fault.on_kind(kind); });
  }

  /// Whether `generation` must fail if it begins after `fault`.
  [[nodiscard]] bool condemns(const Fault& fault, Generation generation) const {
    const bool on_master = history_.ranks.at(fault.rank).is_master;
    switch (fault.trouble) {
      case Trouble::kStaleData: return settings_.require_fresh_data && on_deciding_kind(fault);
      case Trouble::kLocalLocks:
      case Trouble::kNeverReleases:
      case Trouble::kCallFails:
      case Trouble::kCallHangs: return on_deciding_kind(fault);
      case Trouble::kRefusesWith:
        return fault.error_number != EAGAIN && fault.error_number != EACCES && on_deciding_kind(fault);
      case Trouble::kPrivateFolder: return history_.topology.hosts > 1;
      case Trouble::kProbeThrows:
      case Trouble::kFrozen: return on_master;
      case Trouble::kNameUnreadable:
      case Trouble::kClockGoesBack: return on_master && generation > 0;
      case Trouble::kHeartbeatFails:
      case Trouble::kHeartbeatHangs: return on_master && generation > 0 && settings_.command == Command::kRun;
      default: return false;
    }
  }

  [[nodiscard]] bool harmless(const Fault& fault) const {
    switch (fault.trouble) {
      case Trouble::kLateRelease:
      case Trouble::kMandatoryLocks:
      case Trouble::kCachedMisses:
      case Trouble::kStall:
      case Trouble::kVoteOpen:
      case Trouble::kSuspended:
      case Trouble::kSignalled: return true;
      case Trouble::kStaleData:
      case Trouble::kLocalLocks:
      case Trouble::kNeverReleases:
      case Trouble::kRefusesWith:
      case Trouble::kCallFails: return !condemns(fault, 1);
      default: return false;
    }
  }

  [[nodiscard]] bool locks_voided_during(const Proof& proof) const {
    return std::any_of(scenario_.faults.begin(), scenario_.faults.end(), [&](const Fault& fault) {
      const bool voids = fault.trouble == Trouble::kLocalLocks || fault.trouble == Trouble::kFilesReplaced ||
                         fault.trouble == Trouble::kLocksDropped;
      return voids && proof.began_at < fault.at && fault.at <= proof.ended_at;
    });
  }

  void no_broken_system_passes() {
    for (const Proof& proof : history_.proofs) {
      if (!proof.record.passed) continue;
      for (const Fault& fault : scenario_.faults) {
        // A second fault in mid-generation may free the very lock that the first would have kept.
        if (fault.trouble == Trouble::kNeverReleases && locks_voided_during(proof)) continue;
        expect(fault.at > proof.began_at || !condemns(fault, proof.record.generation),
               "a generation passed that began after a lasting fault", &fault);
      }
      for (const Robbery& robbery : history_.robberies) {
        expect(robbery.from > proof.began_at || robbery.until <= proof.began_at,
               "a generation passed although a held lock had been dropped");
      }
    }
  }

  void no_healthy_system_fails() {
    const auto is_harmless = [this](const Fault& fault) { return harmless(fault); };
    if (!std::all_of(scenario_.faults.begin(), scenario_.faults.end(), is_harmless)) return;
    expect(history_.verdicts.size() == 1, "a healthy job has no verdict");
    for (const Verdict& verdict : history_.verdicts) {
      const bool signalled = any_fault({Trouble::kSignalled});
      const bool interrupted = signalled && history_.proofs.empty() && verdict.errors.size() == 1 &&
                               verdict.errors[0].category == Category::kInterrupted;
      expect(verdict.exit_code == (interrupted ? kExitStartup : kExitOk), "a healthy job failed");
      expect(verdict.workers_acked == verdict.workers, "a healthy worker did not acknowledge");
      expect(!history_.scratch_left, "a healthy job left its scratch folder");
      expect(scenario_.noisy_network || verdict.dropped_messages == 0, "a rightful message was dropped");
      const bool renews = history_.topology.hosts > 1 && settings_.command != Command::kCheck;
      expect(signalled || history_.proofs.size() == 1 + (renews ? settings_.max_generations.value_or(0) : 0),
             "a healthy job did not make the generations asked for");
    }
  }

  void the_job_ends_in_time() {
    const bool all_frozen =
        std::all_of(history_.ranks.begin(), history_.ranks.end(), [&](const Biography& rank) {
          return rank.departure ||
                 std::any_of(scenario_.faults.begin(), scenario_.faults.end(), [&](const Fault& f) {
                   return f.trouble == Trouble::kFrozen && &history_.ranks.at(f.rank) == &rank;
                 });
        });
    expect(history_.exit_code || all_frozen, "the job hung");
    if (!history_.exit_code) return;
    const Seconds stopping = 2 * settings_.shutdown_grace + 3 * kGraceStep + lag_;
    // A freeze in mid-stop starts the wait for silence afresh, and so does one that hits a second rank.
    Seconds frozen_until{};
    for (const Fault& fault : scenario_.faults) {
      if (fault.trouble != Trouble::kFrozen || fault.at > history_.ended_at) continue;
      const Seconds replays{2};
      frozen_until = std::max(frozen_until, fault.at) + silence_limit(settings_) + replays +
                     kKeepalivePeriod + std::max(stopping, kOrphanPatience);
    }
    const auto ends_by = [&](Seconds limit, const Fault& fault) {
      expect(history_.ended_at <= std::max(limit, frozen_until), "the job outlasted its bound", &fault);
    };
    const Seconds vote = any_fault({Trouble::kVoteOpen}) ? timeout_ : Seconds{0};
    const Seconds survey = settings_.command == Command::kCheck ? 2 * (timeout_ + kInquiryTime) : Seconds{0};
    const Seconds noticing = settings_.interval * (1 + settings_.jitter) + 2 * timeout_ + kInquiryTime + vote;
    for (const Fault& fault : scenario_.faults) {
      if (fault.trouble == Trouble::kFrozen) ends_by(fault.at, fault);
      if (fault.trouble == Trouble::kSignalled) ends_by(fault.at + stopping, fault);
      if (condemns(fault, 1)) ends_by(fault.at + noticing + survey + stopping, fault);
    }
  }

  void the_records_are_true() {
    std::set<Digest> transcripts;
    for (std::size_t i = 0; i < history_.proofs.size(); ++i) {
      const Qualification& proof = history_.proofs[i].record;
      const bool crossed = proof.passed && history_.topology.hosts > 1;
      expect(proof.generation == i, "a generation was skipped or repeated");
      expect(proof.passed || i + 1 == history_.proofs.size(), "a failed generation was followed by another");
      expect(proof.passed == proof.errors.empty(), "a generation's errors belie its result");
      expect(proof.cluster_lock_verified == (crossed && !scenario_.one_mount), "verified is wrong");
      expect(proof.transcript.has_value() == crossed, "a transcript is missing, or unearned");
      expect(!proof.transcript || transcripts.insert(*proof.transcript).second, "a transcript repeats");
      expect(proof.start_delay >= Seconds{0}, "a renewal began early");
      expect(proof.passed || history_.exit_code != kExitOk, "the job exited 0 after a failed generation");
      const std::uint64_t hosts = history_.topology.hosts;
      const std::uint64_t masters = history_.topology.masters.size();
      for (const LockCounts& counts : crossed ? proof.locks : std::vector<LockCounts>{}) {
        expect(counts == LockCounts{counts.kind, true, hosts,
                                    hosts * std::min(masters - 1, settings_.max_contenders), hosts, masters},
               "a pass has the wrong counts");
      }
    }
    expect(history_.metrics.empty() || history_.metrics.size() == history_.proofs.size(),
           "a generation has no metrics record");
    expect(history_.verdicts.size() == 1 || (history_.verdicts.empty() && any_fault({Trouble::kFrozen})),
           "there is not exactly one verdict");
  }

  void work_runs_only_under_proof() {
    const bool proved = !history_.proofs.empty() && history_.proofs[0].record.passed;
    for (const Biography& rank : history_.ranks) {
      if (!rank.work_started_at) continue;
      expect(!rank.departure || rank.work_stopped_at, "a rank left without stopping its work");
      if (!rank.is_master) continue;
      expect(proved && *rank.work_started_at >= history_.proofs[0].ended_at, "work began before the proof");
      const Proof& last = history_.proofs.back();
      if (last.record.passed || any_fault({Trouble::kFrozen})) continue;
      expect(rank.work_stopped_at && *rank.work_stopped_at <= last.ended_at + lag_,
             "work outlived the proof");
    }
  }

  void all_agree(const Verdict& verdict) {
    expect((verdict.exit_code == kExitOk) == verdict.errors.empty(), "the errors belie the exit code");
    expect(verdict.exit_code != kExitOk || verdict.workers_acked == verdict.workers, "0 without all workers");
    expect(verdict.exit_code == kExitOk || !verdict.cluster_lock_verified,
           "a failed job claims to be verified");
    const bool proved = !history_.proofs.empty() && history_.proofs[0].record.passed;
    expect(
        verdict.exit_code == kExitOk ? proved : verdict.exit_code == (proved ? kExitFailure : kExitStartup),
        "the exit code is of the wrong stage");
    if (any_fault({Trouble::kFrozen})) return;
    for (const Biography& rank : history_.ranks) {
      expect(!rank.departure || rank.departure->exit_code == verdict.exit_code,
             "ranks left with different codes");
    }
    const auto plan = [](const std::optional<RenewalMetrics>& metrics) {
      const RenewalMetrics m = metrics.value_or(RenewalMetrics{});
      return std::tuple(m.generation, m.in_flight_generation, m.attempts, m.successes, m.failures,
                        m.last_scheduled_interval, m.next_scheduled_interval);
    };
    const bool proof_failed = !history_.proofs.empty() && !history_.proofs.back().record.passed;
    for (const MasterSummary& master : verdict.masters) {
      expect(plan(master.metrics) == plan(verdict.masters[0].metrics), "masters disagree on the renewals");
      expect(!proof_failed || master.error == verdict.errors.at(0), "masters disagree on the cause");
    }
  }

  const Scenario& scenario_;
  const Settings& settings_;
  const History& history_;
  Seconds timeout_;
  Seconds lag_;
  std::vector<std::string> broken_;
};

}  // namespace

std::vector<std::string> violations(const Scenario& scenario, const History& history) {
  return Audit(scenario, history).run();
}

}  // namespace mpid::sim
