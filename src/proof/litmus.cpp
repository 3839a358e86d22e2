#include "proof/litmus.hpp"

#include <algorithm>

#include "base/ensure.hpp"

namespace mpid {
namespace {

bool went_well(const Task& task, const std::vector<Finding>& findings) {
  return std::none_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.task == task && finding.surprise != Surprise::kStale;
  });
}

}  // namespace

Litmus::Litmus(const Charter& charter, const std::vector<Member>& seats, const std::vector<LockKind>& kinds,
               Generation generation, Step first)
    : charter_(charter), seats_(seats), generation_(generation), step_(first), evidence_(seats, generation) {
  for (const LockKind kind : kinds) trials_.push_back({.counts = {.kind = kind}});
}

Phase Litmus::next_phase() {
  if (begun_) step_ = following_step();
  begun_ = true;
  if (step_ == Step::kOver) return {};
  Phase phase(seats_.size());
  if (step_ == Step::kMakeScratch) {
    phase[0].push_back({Duty::kMakeScratch});
  } else if (step_ == Step::kHoldFresh || step_ == Step::kContendFresh) {
    plan_fresh_round(phase);
  } else {
    for (const Trial& each : trials_) {
      if (!each.failed) plan(each.counts.kind, phase);
    }
  }
  return phase;
}

Litmus::Step Litmus::following_step() {
  const bool renewal = generation_ > 0;
  if (step_ == Step::kContend && renewal && !evidence_.double_grants().empty()) return Step::kHoldFresh;
  if (step_ == Step::kHoldFresh && fresh_round_sound_) return Step::kContendFresh;
  // A running job must stop at once. Start-up goes on with the other kinds, to say which would do.
  const bool any_left = std::any_of(trials_.begin(), trials_.end(), [](const Trial& t) { return !t.failed; });
  if (!any_left || (renewal && !evidence_.empty())) return Step::kOver;
  switch (step_) {
    case Step::kMakeScratch: return Step::kHold;
    case Step::kHold: return Step::kContend;
    case Step::kContend: return Step::kRelease;
    case Step::kRelease: return Step::kReacquire;
    default: return Step::kOver;
  }
}

void Litmus::plan(LockKind kind, Phase& phase) const {
  const Ring& ring = charter_.ring;
  for (std::uint32_t round = 0; round < ring.hosts; ++round) {
    const LockFile file{kind, Purpose::kRound, round};
    const Seat holder = ring.holder(round, generation_);
    if (step_ == Step::kHold) phase[holder].push_back({Duty::kHold, file});
    if (step_ == Step::kRelease) phase[holder].push_back({Duty::kRelease, file});
    if (step_ == Step::kReacquire) phase[ring.next(holder)].push_back({Duty::kReacquire, file});
    if (step_ == Step::kContend) {
      phase[holder].push_back({Duty::kIdentify, file});
      if (!probed_locally(kind)) phase[holder].push_back({Duty::kContendInChild, file});
      for (const Seat seat : ring.contenders(holder, generation_))
        phase[seat].push_back({Duty::kContend, file});
    }
  }
  for (Seat seat = 0; seat < ring.masters; ++seat) {
    const LockFile own{kind, Purpose::kControl, seat};
    if (step_ == Step::kHold) phase[seat].push_back({Duty::kCreate, own});
    if (step_ == Step::kContend) {
      phase[seat].push_back({Duty::kControl, own});
      if (seat >= ring.hosts) phase[seat].push_back({Duty::kIdentify, own});
    }
  }
}

// Some mounts exclude between hosts but not within one. The local probe finds that for the deciding kinds
// only.
bool Litmus::probed_locally(LockKind kind) const {
  return std::find(charter_.kinds.begin(), charter_.kinds.end(), kind) != charter_.kinds.end();
}

void Litmus::plan_fresh_round(Phase& phase) {
  for (const DoubleGrant& grant : evidence_.double_grants()) {
    const bool holding = step_ == Step::kHoldFresh;
    const Task task{holding ? Duty::kHold : Duty::kContend, {grant.kind, Purpose::kFresh, grant.holder}};
    std::vector<Task>& tasks = phase[holding ? grant.holder : grant.contender];
    if (std::find(tasks.begin(), tasks.end(), task) == tasks.end()) tasks.push_back(task);
  }
}

void Litmus::record(Seat seat, const std::vector<Task>& tasks, const std::vector<Finding>& findings) {
  if (step_ == Step::kHoldFresh || step_ == Step::kContendFresh) return record_fresh_round(seat, findings);
  for (const Finding& finding : findings) {
    const LockFile& file = finding.task.file;
    const bool on_round = file.purpose == Purpose::kRound && step_ != Step::kMakeScratch;
    if (finding.surprise == Surprise::kStale) {
      data_coherent_ = false;
      if (!charter_.require_fresh_data) continue;
    }
    evidence_.add(seat, finding, on_round ? charter_.ring.holder(file.number, generation_) : seat);
    for (Trial& each : trials_) each.failed |= step_ == Step::kMakeScratch || each.counts.kind == file.kind;
  }
  for (const Task& task : tasks) {
    const Task control{Duty::kControl, {task.file.kind, Purpose::kControl, seat}};
    if (task.duty == Duty::kIdentify && task.file.purpose == Purpose::kRound)
      ++trial(task.file.kind).counts.rounds;
    if (went_well(task, findings)) count(task, went_well(control, findings));
  }
}

void Litmus::record_fresh_round(Seat seat, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.surprise == Surprise::kMissing) evidence_.add(seat, finding, seat);
  }
  if (step_ == Step::kHoldFresh) {
    fresh_round_sound_ &= findings.empty();
    return;
  }
  for (DoubleGrant& grant : evidence_.double_grants()) {
    const Task task{Duty::kContend, {grant.kind, Purpose::kFresh, grant.holder}};
    if (grant.contender == seat) grant.fresh_lock_excludes = went_well(task, findings);
  }
}

void Litmus::count(const Task& task, bool control_passed) {
  if (task.duty == Duty::kContend && control_passed) ++trial(task.file.kind).counts.contention_checks;
  if (task.duty == Duty::kIdentify) ++trial(task.file.kind).counts.identity_checks;
  if (task.duty == Duty::kReacquire) {
    ++trial(task.file.kind).counts.release_checks;
    data_coherent_ = data_coherent_.value_or(true);
  }
}

void Litmus::time_out(Seat seat, const std::string& why) {
  evidence_.add(blame(seats_.at(seat), generation_, Category::kTimeout, why));
  for (Trial& each : trials_) each.failed = true;
}

std::vector<LockCounts> Litmus::counts() const {
  std::vector<LockCounts> all;
  for (const Trial& each : trials_) {
    LockCounts counts = each.counts;
    counts.passed = true;
    counts.passed = !each.failed && counts == charter_.ring.full_counts(counts.kind);
    all.push_back(counts);
  }
  return all;
}

Litmus::Trial& Litmus::trial(LockKind kind) {
  const auto found = std::find_if(trials_.begin(), trials_.end(),
                                  [&](const Trial& each) { return each.counts.kind == kind; });
  ensure(found != trials_.end(), "only planned tasks are counted");
  return *found;
}

}  // namespace mpid
