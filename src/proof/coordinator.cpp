#include "proof/coordinator.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "base/wire.hpp"
#include "proof/assessment.hpp"
#include "proof/audit.hpp"

namespace mpid {
namespace {

/// Once the cause of a failed roll call is known, the other masters get this long to report their mounts.
constexpr Seconds kStragglerTime{0.5};

/// Work goes on until a renewal is judged. So once it has failed, each phase that could still tell the cause
/// gets no longer than this.
constexpr Seconds kDiagnosisTime{2};

/// One stale read stands for the rest of the job. Otherwise the trial of each kind must hold. In a renewal
/// without those trials the litmus must, and since it can miss a cache, so must those of start-up.
Outcome freshness(const GenerationContext& context, Outcome so_far) {
  const std::vector<Assessment>& trials = context.result.assessments;
  const auto stale = [](const Assessment& trial) {
    return std::ranges::count(trial.errors, Category::kStaleData, &Error::category) > 0;
  };
  if (so_far == Outcome::kFails || context.litmus_data == Outcome::kFails ||
      std::ranges::any_of(trials, stale))
    return Outcome::kFails;
  const Outcome outcome = context.litmus_tests_the_cache()
                              ? std::max(context.litmus_data.value(), so_far)
                              : outcome_of(claims_of(Guarantee::kFreshData, context.config.kinds), trials);
  return std::min(outcome, Outcome::kUndecided);
}

}  // namespace

void ProofCoordinator::tick(bool vote_open, Now now, ProofActions& out) {
  if (witness_proof_.under_way()) {
    witness_proof_.tick(now.running, out);
    conclude_by_witness(now, out);
  } else if (current_) {
    current_->barrier.tick(now.running, out);
    if (current_->barrier.over()) advance(now, out);
  } else if (renewing_ && schedule_ &&
             now.real >= schedule_->next_start(vote_open, wall_deadline_, now.real)) {
    const Seconds start_delay = now.real - schedule_->due_at();
    ensure(start_delay >= Seconds{0}, "no renewal starts early");
    schedule_->begin(now.real);
    begin_generation(schedule_->metrics().in_flight_generation, now, out);
    current_->context.result.start_delay = start_delay;
  }
}

Instant ProofCoordinator::next_tick(bool vote_open, Now now) const {
  if (witness_proof_.under_way()) return witness_proof_.next_tick();
  if (current_) return current_->barrier.next_tick();
  return !renewing_ || !schedule_ ? kNever
                                  : now.when(schedule_->next_start(vote_open, wall_deadline_, now.real));
}

void ProofCoordinator::begin_closing_generation(Now now, ProofActions& out) {
  if (!has_other_hosts()) return;
  if (schedule_) schedule_->begin(now.real);
  begin_generation(passed_.value() + 1, now, out);
}

void ProofCoordinator::begin_generation(Generation generation, Now now, ProofActions& out) {
  ensure(!current_ && !halted_, "one generation runs at a time, and none after a stop");
  const std::vector<Member>& masters = roll_call_.masters();
  const Header header{config_.policy.epoch, generation, config_.token(generation), 0};
  current_.reset(new InFlight{{config_, masters, generation, members_}, {masters, header}, now.real});
  for (const LockKind kind : config_.kinds) current_->context.result.locks.push_back({.kind = kind});
  roll_call_.open(config_.audits() ? 0 : generation);
  current_->barrier.set_time_limit(config_.timeout, now.running);
  current_->context.deadline = now.running + config_.timeout;
  for (MasterIndex master = 0; master < masters.size(); ++master) {
    current_->barrier.request(master, BeginGeneration{}, out);
  }
}

void ProofCoordinator::receive(Rank from, const ProofReply& reply, Now now, ProofActions& out) {
  if (halted_) return;
  const std::optional<MasterIndex> master = roll_call_.index_of(from);
  const bool awaited =
      master && current_ && reply.header == current_->barrier.header() && current_->barrier.awaits(*master);
  if (!awaited || !accept(*master, reply, out)) {
    ++dropped_;
    return;
  }
  if (current_->barrier.over()) return advance(now, out);
  hurry_if_failed(now.running);
}

void ProofCoordinator::looked(WitnessReport report, Now now, ProofActions& out) {
  witness_proof_.looked(std::move(report), now.running, out);
  conclude_by_witness(now, out);
}

bool ProofCoordinator::accept(MasterIndex master, const ProofReply& reply, ProofActions& out) {
  PhaseBarrier& barrier = current_->barrier;
  Experiment* const experiment = current_->experiment.get();
  const auto on_observation = [&](const Observation& seen) {
    if (experiment != nullptr || !seen.valid()) return false;
    if (seen.stop_requested) return out.emplace_back(StopRequest{StopReason::kSignal}), true;
    roll_call_.record(master, seen);
    barrier.replied(master, seen.error.has_value());
    return true;
  };
  const auto on_results = [&](const PhaseReply& phase) {
    if (experiment == nullptr || !experiment->record(master, phase)) return false;
    barrier.replied(master,
                    std::ranges::any_of(phase.results, [](const OpResult& r) { return !!r.anomaly; }));
    return true;
  };
  const auto on_failure = [&](const EarlyFailure& early) {
    return experiment != nullptr && experiment->record_early(master, early.result);
  };
  const auto on_stall = [&](const StallReport& stall) { return barrier.stalled(master, stall.call), true; };
  return std::visit(Overloaded{on_observation, on_results, on_failure, on_stall}, reply.body);
}

void ProofCoordinator::hurry_if_failed(Instant now) {
  PhaseBarrier& barrier = current_->barrier;
  if (config_.audits()) return;
  if (!roll_call_.errors().empty()) {
    barrier.hurry(roll_call_.cause_known(barrier) ? now + kStragglerTime : kNever);
  } else if (current_->context.generation > 0 && !current_->context.evidence.empty()) {
    barrier.hurry(now + kDiagnosisTime);
  }
}

// A phase is over. What comes next is the experiment's next phase, or else the first phase of the next
// experiment that applies, or else the result. A phase that was late or cut short ends its experiment.
void ProofCoordinator::advance(Now now, ProofActions& out) {
  const bool complete = current_->barrier.all_replied() && !current_->barrier.overdue();
  if (current_->experiment && complete && request_next_phase(now, out)) return hurry_if_failed(now.running);
  if (!complete && current_->lane > 0) ++trial_lane_;
  collect_results(now, out);
  const bool can_experiment = roll_call_.errors().empty() || config_.audits();
  while (can_experiment && current_->next_experiment < current_->plan.size()) {
    if (begin_experiment(now, out)) return hurry_if_failed(now.running);
  }
  if (config_.seeks_witnesses() && current_->context.result.errors.empty()) {
    witness_proof_.begin(current_->context.generation, roll_call_.masters().front(), now.running, out);
    return conclude_by_witness(now, out);
  }
  config_.audits() ? conclude_folder(now, out) : conclude(now, out);
}

bool ProofCoordinator::begin_experiment(Now now, ProofActions& out) {
  InFlight& flight = *current_;
  const PlannedExperiment& planned = flight.plan.at(flight.next_experiment++);
  flight.experiment = planned.make(flight.context);
  if (!flight.experiment) return false;
  flight.deciding = planned.decides;
  flight.lane = planned.own_lane ? trial_lane_ : 0;
  scratch_ = config_.audits() ? DiskId{static_cast<std::uint32_t>(flight.context.generation), flight.lane}
                              : DiskId{};
  if (planned.own_time_limit) {
    flight.barrier.set_time_limit(*planned.own_time_limit, now.running);
    flight.context.deadline = now.running + *planned.own_time_limit;
  }
  if (request_next_phase(now, out)) return true;
  collect_results(now, out);
  return false;
}

bool ProofCoordinator::request_next_phase(Now now, ProofActions& out) {
  auto [tasks, pacing] = current_->experiment->next_phase(now);
  if (tasks.empty()) return false;
  current_->barrier.next_phase();
  for (MasterIndex master = 0; master < tasks.size(); ++master) {
    if (tasks[master].empty()) continue;
    current_->barrier.request(master,
                              PhaseRequest{members_, std::move(tasks[master]), current_->lane, pacing}, out);
  }
  return !current_->barrier.all_replied();
}

// The roll call or an experiment has ended.
void ProofCoordinator::collect_results(Now now, ProofActions& out) {
  GenerationContext& context = current_->context;
  Experiment* const experiment = current_->experiment.get();
  for (Error& timeout : current_->barrier.take_timeouts()) {
    experiment != nullptr ? experiment->time_out(std::move(timeout))
                          : roll_call_.time_out(std::move(timeout));
  }
  context.time_is_up = context.time_is_up || current_->barrier.time_is_up(now.running);
  if (current_->deciding) context.result.elapsed = now.real - current_->began_at;
  if (experiment != nullptr) {
    const std::size_t known = context.result.assessments.size();
    experiment->report();
    if (config_.audits() && context.result.assessments.size() > known)
      out.emplace_back(Record{AuditStep{scratch_.value().folder, context.result.assessments.back()}});
    return;
  }
  context.result.errors = roll_call_.errors();
  if (context.renewal()) return;
  context.result.members = roll_call_.members();
  context.members = members_ = sha256(wire::encode(context.result.members));
  if (config_.audits()) enrol_hosts(context);
}

void ProofCoordinator::announce(const Header& header, const std::optional<Error>& cause,
                                ProofActions& out) const {
  for (const Member& member : roll_call_.masters()) {
    out.emplace_back(Send<ProofRequest>{member.rank, {header, GenerationResult{cause}}});
  }
}

// A fault in one folder must not keep the masters from the next, so they hear of none until the job stops.
void ProofCoordinator::conclude_folder(Now now, ProofActions& out) {
  FolderAudit audit = judge_folder(current_->context, config_.rehearsal || roll_call_.shares_a_client());
  announce(current_->barrier.header(), std::nullopt, out);
  current_.reset();
  scratch_.reset();
  const Generation next = audit.folder + 1;
  audit_errors_.insert(audit_errors_.end(), audit.errors.begin(), audit.errors.end());
  out.emplace_back(Record{std::move(audit)});
  if (next < config_.audited_folders) return begin_generation(next, now, out);
  if (audit_errors_.empty()) passed_ = 0;
  if (!passed_) out.emplace_back(StopRequest{StopReason::kFailure, audit_errors_});
}

void ProofCoordinator::conclude_by_witness(Now now, ProofActions& out) {
  if (!witness_proof_.over()) return;
  Qualification& result = current_->context.result;
  result.elapsed = now.real - current_->began_at;
  conclude(now, out, witness_proof_.finish(result, out));
}

void ProofCoordinator::conclude(Now now, ProofActions& out, std::optional<WitnessResult> witness) {
  if (GenerationContext& context = current_->context; context.litmus_data) {
    const Outcome fresh = freshness(context, freshness_);
    if (fresh != Outcome::kUndecided) {
      freshness_ = fresh;
      context.result.data_coherent = fresh == Outcome::kHolds;
    }
  }
  Qualification result = std::move(current_->context.result);
  const Header header = current_->barrier.header();
  current_.reset();
  if (!result.errors.empty()) result.transcript.reset();
  ensure(!result.errors.empty() || result.transcript || config_.ring.hosts == 1,
         "a generation across hosts passes only with a transcript");

  if (result.generation == 0) {
    synthetic_ = config_.rehearsal || roll_call_.shares_a_client();
    ensure(!result.transcript || outcome_of(config_.required, result.assessments) == Outcome::kHolds,
           "start-up passes only if all that is required holds");
  }
  verified_ = witness ? witness->outcome == Outcome::kHolds : result.transcript && !synthetic_;
  by_witness_ = by_witness_ || (witness && verified_);
  if (result.errors.empty() && config_.require_cross_host && !verified_ && !by_witness_) {
    result.errors.push_back(not_cross_host(config_, witness));
  }
  result.passed = result.errors.empty();
  result.cluster_lock_verified = verified_;
  result.synthetic_topology = synthetic_;
  complete_assessments(config_, result);
  for (Error& error : result.errors) error = with_consequence(std::move(error), config_.applications);

  if (result.passed) passed_ = result.generation;
  if (schedule_) {
    schedule_->complete(result.passed, now.real);
  } else if (result.passed && has_other_hosts() && config_.policy.interval > Seconds{0}) {
    schedule_.emplace(config_.policy, config_.timeout, now.real);
  }
  announce(header, result.passed ? std::nullopt : std::optional(result.errors.front()), out);
  if (by_witness_ && !witness) witness = witness_proof_.skipped(result.generation);
  if (witness && schedule_) witness->renewals = schedule_->metrics();
  if (witness) out.emplace_back(Record{std::move(*witness)});
  if (!config_.required.empty())
    out.emplace_back(Record{GuaranteeResults{result.generation, result.assessments, result.members}});
  out.emplace_back(Record{result});
  if (const std::optional<RenewalMetrics> of_litmus = metrics()) out.emplace_back(Record{*of_litmus});
  if (!result.passed) out.emplace_back(StopRequest{StopReason::kFailure, result.errors});
}

void ProofCoordinator::halt(bool job_failed, Now now, ProofActions& out) {
  halted_ = true;
  stop_renewing();
  witness_proof_.abandon();
  if (!current_) return;
  const bool failed =
      current_->barrier.overdue() || !roll_call_.errors().empty() || !current_->context.evidence.empty();
  if (!config_.audits() && current_->deciding && failed) collect_results(now, out);
  // Guard starts its command on a pass, so only `check` may still write one once the job has failed.
  const bool decided = current_->deciding ? failed : !job_failed || config_.survey;
  if (!config_.audits() && decided) return conclude(now, out);
  current_.reset();
  if (schedule_) schedule_->abandon();
}

std::optional<RenewalMetrics> ProofCoordinator::metrics() const {
  return schedule_ && !by_witness_ ? std::optional(schedule_->metrics()) : std::nullopt;
}

std::optional<std::uint64_t> ProofCoordinator::renewals() const {
  return schedule_ ? std::optional(schedule_->metrics().successes) : std::nullopt;
}

}  // namespace mpid
