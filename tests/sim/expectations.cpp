#include <algorithm>
#include <cerrno>

#include "sim/invariants.hpp"

namespace mpid::sim {

bool Expectations::any_fault(std::initializer_list<FaultKind> kinds) const {
  return std::ranges::any_of(kinds, [this](FaultKind kind) { return scenario_.find(kind) != nullptr; });
}

bool Expectations::on_deciding_kind(const Fault& fault) const {
  return history_.topology.hosts > 1 &&
         std::ranges::any_of(settings_.locks, [&](LockKind kind) { return fault.on_kind(kind); });
}

bool Expectations::condemns(const Fault& fault, Generation generation) const {
  const bool on_master = history_.ranks.at(fault.rank).is_master;
  switch (fault.kind) {
    case FaultKind::kBrokenGuarantee:
      return history_.topology.hosts > 1 && (generation == 0 || (quick() && !fault.only_a_race_shows())) &&
             std::ranges::any_of(scenario_.required(),
                                 [&](const Claim& claim) { return fault.breaks(claim); });
    case FaultKind::kLocalLocks:
    case FaultKind::kNeverReleases:
    case FaultKind::kCallFails:
    case FaultKind::kCallHangs: return on_deciding_kind(fault);
    case FaultKind::kRefusesWith:
      return fault.error_number != EAGAIN && fault.error_number != EACCES && on_deciding_kind(fault);
    case FaultKind::kPrivateFolder: return history_.topology.hosts > 1;
    case FaultKind::kProbeThrows:
    case FaultKind::kFrozen: return on_master;
    case FaultKind::kNameUnreadable:
    case FaultKind::kClockGoesBack: return on_master && generation > 0 && history_.topology.hosts > 1;
    default: return false;
  }
}

bool Expectations::harmless(const Fault& fault) const {
  const bool campaign = settings_.command == Command::kRun;
  switch (fault.kind) {
    case FaultKind::kLateRelease:
    case FaultKind::kMandatoryLocks:
    case FaultKind::kCachedMisses:
    case FaultKind::kStall:
    case FaultKind::kSignalled:
    case FaultKind::kCancelled:
    case FaultKind::kGuardSignalled: return true;
    case FaultKind::kGuardStopped:
      return scenario_.launcher_host < history_.topology.hosts || fault.length < Seconds{20};
    case FaultKind::kCut:
      return fault.length < Seconds{15} && scenario_.timeout() >= Seconds{30} &&
             scenario_.required().empty() && settings_.shutdown_grace > fault.length + Seconds{2} &&
             settings_.command != Command::kAudit &&
             !(any_fault({FaultKind::kGuardStopped}) && scenario_.launcher_host == history_.topology.hosts);
    // A lease keeps real time, and is renewed when a third of it is over.
    case FaultKind::kSuspended:
      return !campaign || fault.length + Seconds{1} < settings_.campaign.lease_ttl * 2 / 3;
    case FaultKind::kJournalFails:
    case FaultKind::kJournalHangs:
    case FaultKind::kUnkillableTarget: return !campaign;
    case FaultKind::kBrokenGuarantee: return !condemns(fault, 0);
    case FaultKind::kLocalLocks:
    case FaultKind::kNeverReleases:
    case FaultKind::kRefusesWith: return !condemns(fault, 1);
    // It may also hit the files of a trial that takes no locks.
    case FaultKind::kCallFails:
      return !condemns(fault, 1) && std::ranges::all_of(scenario_.required(), [](const Claim& claim) {
        return claim.kind.has_value();
      });
    default: return false;
  }
}

bool Expectations::healthy() const {
  // A required guarantee that a slow mount leaves undecided at start-up is never a pass.
  const auto undecided = [](const Error& error) {
    return error.category == Category::kTimeout && error.guarantee;
  };
  if (!quick() && !history_.generations.empty()) {
    const std::vector<Error>& errors = history_.generations[0].record.errors;
    if (!errors.empty() && std::ranges::all_of(errors, undecided)) return false;
  }
  return std::ranges::all_of(scenario_.faults, [this](const Fault& fault) { return harmless(fault); });
}

bool Expectations::quick() const {
  Seconds phase = 2 * scenario_.message_delay + 2 * scenario_.disk_delay;
  for (const Fault& fault : scenario_.faults) {
    if (fault.kind == FaultKind::kLateRelease || fault.kind == FaultKind::kStall)
      phase += fault.length + Seconds{0.05};
  }
  const auto phases = static_cast<double>(10 * (1 + scenario_.required().size()));
  return phase < Seconds{0.1} && phases * phase < scenario_.timeout() / 4 &&
         settings_.guarantee_timeout >= Seconds{10} &&
         scenario_.disk_delay < settings_.guarantee_timeout / 5000 &&
         phase < settings_.guarantee_timeout / 50 &&
         !any_fault({FaultKind::kSuspended, FaultKind::kCut, FaultKind::kStarved});
}

Seconds Expectations::time_for_trials() const {
  const auto trials = static_cast<double>(scenario_.required().size() + settings_.locks.size());
  return trials * (settings_.guarantee_timeout + Seconds{1});
}

Seconds Expectations::slack() const {
  const Fault* suspension = scenario_.find(FaultKind::kSuspended);
  const Fault* cut = scenario_.find(FaultKind::kCut);
  // A rank that runs once in a time T counts a quarter of a second each time, of some minutes in all.
  const Fault* starved = scenario_.find(FaultKind::kStarved);
  const Seconds hunger =
      starved == nullptr
          ? Seconds{0}
          : 20 * starved->length + 120 * std::max(Seconds{0}, 4 * starved->length - Seconds{1});
  return 4 * scenario_.message_delay + Seconds{1e-3} + hunger +
         (cut != nullptr && cut->length != kForever ? cut->length : Seconds{0}) +
         (suspension != nullptr ? suspension->length + 2 * scenario_.suspension_skew : Seconds{0});
}

// Late masters get one second to say what they are stuck in. `check` has two more experiments, and a
// campaign's vote may put a renewal off by one timeout.
Seconds Expectations::time_to_notice() const {
  const Seconds limit = scenario_.timeout() + Seconds{1};
  const Seconds survey = settings_.command == Command::kCheck ? 2 * limit : Seconds{0};
  const Seconds vote = settings_.command == Command::kRun ? scenario_.timeout() : Seconds{0};
  return settings_.interval * (1 + settings_.jitter) + scenario_.timeout() + limit + survey + vote;
}

// The root waits a second for guard's word on a signal, and then for the command's end.
Seconds Expectations::time_to_close() const {
  const Seconds grace = settings_.shutdown_grace;
  return (scenario_.guarded ? grace + Seconds{3} : Seconds{0}) + std::max(grace, Seconds{5});
}

bool Expectations::closing_ran_out_of_time() const {
  return !quick() && history_.closing_began_at && !history_.verdicts.empty() &&
         history_.verdicts[0].closing_unfinished &&
         *history_.verdict_at >= *history_.closing_began_at + std::max(settings_.shutdown_grace, Seconds{5});
}

// A master has the grace time and two seconds, and then the scratch folder has the grace time and one.
Seconds Expectations::time_to_stop() const { return 2 * settings_.shutdown_grace + Seconds{3} + slack(); }

// A freeze in mid-stop starts the wait for silence afresh, and so does one that hits a second rank.
Seconds Expectations::end_after_freezes() const {
  constexpr Seconds kKeepalivePeriod{3};
  constexpr Seconds kWaitForRoot{5};
  constexpr Seconds kLatestReplay{2};
  const Seconds silence = std::max(Seconds{30}, scenario_.timeout());
  Seconds until{};
  for (const Fault& fault : scenario_.faults) {
    if ((fault.kind != FaultKind::kFrozen && fault.kind != FaultKind::kCut) ||
        (history_.exit_code && fault.at > history_.ended_at))
      continue;
    until = std::max(until, fault.at) + silence + kLatestReplay + kKeepalivePeriod +
            std::max(time_to_stop(), kWaitForRoot + slack());
  }
  return until;
}

}  // namespace mpid::sim
