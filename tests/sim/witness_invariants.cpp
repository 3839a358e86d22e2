// What must hold for each job of a site, whatever happens to its witnesses.
#include <fmt/format.h>

#include "sim/witness_site.hpp"

namespace mpid::sim {
namespace {

/// No message tells, since the root may be the only rank.
Seconds began_at(const GenerationHistory& generation) {
  return generation.ended_at - generation.record.elapsed;
}

bool is_away_only_briefly(const WitnessPlan& witness) {
  const auto brief = [](const WitnessPlan::Event& event) {
    return event.mishap == Mishap::kLosesLocks ||
           (event.mishap != Mishap::kFilesPurged && event.length <= Seconds{1});
  };
  return witness.events.size() <= 2 && std::ranges::all_of(witness.events, brief);
}

class WitnessPromises {
 public:
  WitnessPromises(World& world, const Site& site, const Scenario& job, const JobHistory& history)
      : world_(world), site_(site), job_(job), history_(history) {}

  void check() const {
    require(history_.metrics.empty(), "one host writes no v2 record");
    require(history_.verdicts.size() == 1, "a job has one verdict");
    if (history_.verdicts.empty()) return;
    for (const GenerationHistory& generation : history_.generations) {
      check_pass(generation);
      check_alarm(generation);
    }
    for (const WitnessResult& result : history_.witness_results) check_overruled(result);
    check_end(history_.verdicts.front());
  }

 private:
  void require(bool holds, std::string_view promise) const {
    if (!holds) world_.require(false, fmt::format("job {}: {}", job_.seed, promise));
  }
  [[nodiscard]] bool needs_any(const std::set<LockKind>& kinds) const {
    return std::ranges::any_of(job_.settings.locks, [&](LockKind kind) { return kinds.contains(kind); });
  }
  [[nodiscard]] bool broken_by(Seconds time) const {
    return site_.mount.changes_at <= time && (needs_any(site_.mount.local) || site_.mount.refuses_all);
  }
  [[nodiscard]] bool broken_throughout(const GenerationHistory& generation) const {
    const MountPlan& mount = site_.mount;
    return broken_by(began_at(generation)) && generation.ended_at < mount.heals_at &&
           (generation.ended_at < mount.respite_from || mount.respite_until <= began_at(generation));
  }
  [[nodiscard]] bool deserves_to_fail(const GenerationHistory& generation) const {
    return (broken_by(generation.ended_at) && began_at(generation) < site_.mount.heals_at) ||
           saw_own_fault_by(generation.ended_at);
  }
  /// A container that has kept the mount which its host has replaced is another client, as it is to the
  /// litmus.
  [[nodiscard]] bool has_own_mount(const WitnessPlan& witness) const {
    return witness.place == WitnessPlan::Place::kContainerOnJobsHost && witness.trusted() &&
           site_.mount.remounted;
  }
  /// A job on a sound host may then fail too, since nothing tells which of the two mounts is at fault.
  [[nodiscard]] bool has_broken_witness() const {
    return std::ranges::any_of(site_.witnesses, [&](const WitnessPlan& each) { return is_broken(each); });
  }
  /// It may be gone before a job can make sure that its locks are the local ones.
  [[nodiscard]] bool has_fleeting_broken_witness() const {
    return std::ranges::any_of(site_.witnesses, [&](const WitnessPlan& each) {
      return is_broken(each) && !is_away_only_briefly(each);
    });
  }
  [[nodiscard]] bool is_broken(const WitnessPlan& witness) const {
    return witness.counts() && needs_any(witness.local);
  }
  /// From then on its own lock calls fail or hang.
  [[nodiscard]] Seconds loses_mount_at() const {
    return !job_.faults.empty() && job_.faults.front().kind != FaultKind::kSignalled ? job_.faults.front().at
                                                                                     : kForever;
  }
  /// Whether some witness is never away for as long as this job waits for one.
  [[nodiscard]] bool has_dependable_witness() const {
    const bool quick = job_.settings.probe_timeout >= Seconds{30} && site_.cache_time <= Seconds{1} &&
                       site_.mount.stall == Seconds{0} && !site_.mount.refuses_all;
    return quick && std::ranges::any_of(site_.witnesses, [&](const WitnessPlan& each) {
             return each.counts() && !needs_any(each.local) && is_away_only_briefly(each);
           });
  }
  [[nodiscard]] Seconds stopped_at() const {
    const Fault* signal = job_.find(FaultKind::kSignalled);
    return signal != nullptr ? signal->at : history_.closing_began_at.value_or(kForever);
  }
  /// A job that would start without a witness too, or that closes, waits less.
  [[nodiscard]] bool waits_in_full(const GenerationHistory& generation) const {
    if (stopped_at() <= generation.ended_at) return false;
    return generation.record.generation > 0 || job_.settings.require_cross_host;
  }

  /// Whether it waits long enough to see a witness overruled.
  [[nodiscard]] bool waits_out_doubt(const GenerationHistory& generation) const {
    return waits_in_full(generation) || job_.settings.shutdown_grace >= Seconds{10};
  }
  [[nodiscard]] bool saw_own_fault_by(Seconds time) const {
    const auto seen = world_.witness_mount->saw_own_fault_at.find(fmt::format("job {}", job_.seed));
    return seen != world_.witness_mount->saw_own_fault_at.end() && seen->second < time;
  }

  void check_pass(const GenerationHistory& generation) const {
    const Qualification& proof = generation.record;
    const auto could_vouch = [&](const WitnessPlan& each) {
      return (each.counts() && !needs_any(each.local)) || has_own_mount(each);
    };
    if (proof.cluster_lock_verified) {
      require(!broken_throughout(generation), "no broken mount passes");
      require(!saw_own_fault_by(generation.ended_at),
              "no pass follows a double grant that the job has caused");
      require(std::ranges::any_of(site_.witnesses, could_vouch),
              "only a trusted witness on another machine gives a pass");
    }
    require(!proof.passed || !saw_own_fault_by(began_at(generation)),
            "a double grant that was seen too late fails the next generation");
    require(!proof.passed || proof.generation == 0 || began_at(generation) < loses_mount_at(),
            "a mount that fails is no witness that has died");
    if (!has_dependable_witness() || generation.ended_at >= loses_mount_at()) return;
    if (waits_out_doubt(generation)) {
      require(proof.passed || proof.generation == 0 || deserves_to_fail(generation) ||
                  has_fleeting_broken_witness(),
              "a broken witness that stays ends no job while a sound one restarts");
    }
    if (waits_in_full(generation)) {
      require(!proof.passed || proof.cluster_lock_verified,
              "a witness that is away only briefly leaves nothing undecided");
      require(proof.passed || proof.errors.front().category == Category::kNotExcluded,
              "with a witness, only a double grant fails");
    }
  }

  void check_alarm(const GenerationHistory& generation) const {
    for (const Error& error : generation.record.errors) {
      const bool at_start = generation.record.generation == 0;
      if (error.category == Category::kNotExcluded) {
        require(deserves_to_fail(generation) || has_broken_witness(), "a double grant is real");
      } else if (error.category == Category::kSingleHost) {
        require(at_start && job_.settings.require_cross_host, "only a start fails for want of a witness");
      } else if (generation.ended_at < loses_mount_at()) {
        require(error.category == Category::kObservation && site_.mount.remounted && !at_start &&
                    site_.mount.changes_at <= generation.ended_at,
                "nothing else fails, but a mount that has changed or failed");
      }
    }
  }

  void check_overruled(const WitnessResult& result) const {
    for (std::size_t index = 0; index < site_.witnesses.size(); ++index) {
      const WitnessPlan& plan = site_.witnesses[index];
      const std::string blame = fmt::format("the witness on witness{} seems to have local locks", index + 1);
      require(std::ranges::count(result.obstacles, blame) == 0 || is_broken(plan) || has_own_mount(plan),
              "only a witness with local locks is overruled");
    }
  }

  void check_end(const Verdict& verdict) const {
    const bool failed =
        std::ranges::any_of(history_.generations, [](const auto& each) { return !each.record.passed; });
    // A call that hangs may make the closing proof run out of time instead.
    if (verdict.closing_unfinished && !failed) {
      require(
          !verdict.cluster_lock_verified && !(history_.guard && history_.guard->exit.value().from_command),
          "an unfinished closing proof is no pass");
      return require(loses_mount_at() <= history_.ended_at || site_.mount.stall > Seconds{0},
                     "only a mount that hangs keeps the closing proof from ending");
    }
    // A signal may have come before the start-up proof had ended.
    require(history_.generations.empty() || failed == (verdict.exit_code != 0),
            "a job fails exactly if a generation does");
    if (history_.guard) {
      const bool started = !history_.generations.empty() && history_.generations.front().record.passed;
      require(started || !history_.guard->command_started_at, "no command starts without a proof");
      require(history_.guard->exit.value().from_command == !failed,
              "guard's status is the command's, unless a generation fails");
    }
    if (failed || history_.generations.empty()) return;
    const GenerationHistory& last = history_.generations.back();
    require(verdict.cluster_lock_verified == last.record.cluster_lock_verified,
            "the verdict is that of the last generation");
    if (!history_.generations.front().record.cluster_lock_verified)
      return require(history_.generations.size() == 1,
                     "without a witness at the start there are no renewals");
    const bool closes = job_.settings.command == Command::kWatch && !job_.settings.max_generations;
    require(!closes || began_at(last) + Seconds{1e-6} >= stopped_at(), "a planned stop has a closing proof");
    const bool remounted =
        site_.mount.remounted && site_.mount.changes_at > history_.generations.front().ended_at;
    require(!remounted || !broken_throughout(last), "a broken remount fails, even without a witness");
  }

  World& world_;
  const Site& site_;
  const Scenario& job_;
  const JobHistory& history_;
};

}  // namespace

void check_job_by_witness(World& world, const Site& site, const Scenario& job, const JobHistory& history) {
  WitnessPromises(world, site, job, history).check();
}

}  // namespace mpid::sim
