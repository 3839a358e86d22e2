// What must hold of the guarantees in every history: none that is broken holds, and none that is sound fails.
#include <algorithm>

#include "sim/invariants.hpp"
#include "sim/trace.hpp"

namespace mpid::sim {
namespace {

class GuaranteeAudit {
 public:
  GuaranteeAudit(World& world, const Scenario& scenario, const JobHistory& history)
      : world_(world), scenario_(scenario), history_(history) {}

  void run() {
    for (const GenerationHistory& generation : history_.generations) {
      const Qualification& proof = generation.record;
      judge(proof.assessments, generation.began_at);
      const auto stale = [&](const Fault& fault) {
        return fault.at <= generation.began_at &&
               std::ranges::any_of(scenario_.settings.locks, [&](LockKind kind) {
                 return fault.breaks({Guarantee::kFreshData, kind}) &&
                        (proof.generation == 0 || sampled(fault));
               });
      };
      world_.require(proof.data_coherent != true || std::ranges::none_of(scenario_.faults, stale),
                     "stale data is never called coherent");
      for (const Assessment& assessment : proof.assessments) {
        if (!proof.passed || !scenario_.required().contains(assessment.claim)) continue;
        world_.require(assessment.outcome <= (proof.generation == 0 && history_.topology.hosts > 1
                                                  ? Outcome::kHolds
                                                  : Outcome::kUndecided),
                       "no generation passes without its required guarantees");
      }
    }
    for (const FolderAudit& folder : history_.audits) judge(folder.assessments, Seconds{0});
    if (scenario_.settings.command == Command::kAudit) check_audit();
  }

 private:
  /// Without a trial, a renewal cannot fill the cache of a host that may not read a locked file, or remember
  /// its size.
  [[nodiscard]] bool sampled(const Fault& fault) const {
    return !fault.other_way && !expected_.any_fault({FaultKind::kMandatoryLocks});
  }

  /// A client that trusts a missed lookup has none to trust if its lookups fail. And a lock that the
  /// server has dropped is free, whether or not its holder's release gets through.
  [[nodiscard]] bool masked(const Fault& fault) const {
    if (fault.kind == FaultKind::kNeverReleases) return expected_.any_fault({FaultKind::kLocksDropped});
    return fault.kind == FaultKind::kBrokenGuarantee && fault.guarantee == Guarantee::kExclusiveCreate &&
           std::ranges::any_of(scenario_.faults, [](const Fault& other) {
             return other.kind == FaultKind::kCallFails && other.call == SystemCall::kStat;
           });
  }

  [[nodiscard]] bool only_guarantees_are_broken() const {
    return std::ranges::none_of(scenario_.faults, [](const Fault& fault) {
      return (fault.kind > FaultKind::kBrokenGuarantee && fault.kind < FaultKind::kSignalled) ||
             fault.kind == FaultKind::kStarved || fault.kind == FaultKind::kCut;
    });
  }

  void judge(const std::vector<Assessment>& assessments, Seconds began_at) {
    const bool sound_otherwise = only_guarantees_are_broken();
    for (const Assessment& assessment : assessments) {
      const Claim& claim = assessment.claim;
      bool broken = false;
      for (const Fault& fault : scenario_.faults) {
        broken = broken || fault.breaks(claim);
        const bool race_left_out = began_at > Seconds{0} && fault.only_a_race_shows();
        if (fault.at <= began_at && !race_left_out && !masked(fault) && voids(fault, claim) &&
            assessment.outcome == Outcome::kHolds)
          world_.require(false, "a broken guarantee never holds: " + describe(fault));
      }
      if (sound_otherwise && !broken && assessment.outcome == Outcome::kFails)
        world_.require(false, "a sound guarantee never fails: " + describe(claim));
    }
  }

  [[nodiscard]] static bool voids(const Fault& fault, const Claim& claim) {
    if (fault.kind == FaultKind::kPrivateFolder) return true;
    const bool no_locks = fault.kind == FaultKind::kLocalLocks || fault.kind == FaultKind::kNeverReleases;
    return fault.breaks(claim) || (no_locks && claim.kind && fault.on_kind(*claim.kind));
  }

  void check_audit() {
    const bool lost_a_rank = history_.killed || expected_.any_fault({FaultKind::kFrozen, FaultKind::kCut});
    world_.require(history_.exit_code || lost_a_rank, "an audit does not hang");
    if (lost_a_rank) return;
    world_.require(history_.verdicts.size() == 1, "an audit has one verdict");
    const bool complete = history_.audits.size() == scenario_.settings.folders().size();
    world_.require(complete || expected_.signalled(), "an audit goes on past every fault of a mount");
    const bool met =
        complete && std::ranges::all_of(history_.audits, [&](const FolderAudit& folder) {
          return std::ranges::all_of(folder.assessments, [&](const Assessment& each) {
            const bool lock = each.claim.guarantee == Guarantee::kExclusion &&
                              std::ranges::count(scenario_.settings.locks, each.claim.kind) > 0;
            return each.outcome == Outcome::kHolds || !(lock || scenario_.required().contains(each.claim));
          });
        });
    world_.require(met || history_.exit_code == kExitStartup,
                   "an audit exits 65 unless all that is required holds");
    if (!only_guarantees_are_broken() || !expected_.quick() || !complete || history_.topology.hosts == 1)
      return;
    world_.require(!history_.scratch_left, "an audit removes its scratch folders");
    world_.require(!met || history_.exit_code == kExitOk, "an audit exits 0 if all that is required holds");
    for (const FolderAudit& folder : history_.audits) {
      world_.require(folder.faulty_hosts.empty() || expected_.any_fault({FaultKind::kBrokenGuarantee}),
                     "no sound host is called faulty");
    }
  }

  World& world_;
  const Scenario& scenario_;
  const JobHistory& history_;
  Expectations expected_{scenario_, history_};
};

}  // namespace

void check_guarantees(World& world, const Scenario& scenario, const JobHistory& history) {
  GuaranteeAudit(world, scenario, history).run();
}

}  // namespace mpid::sim
