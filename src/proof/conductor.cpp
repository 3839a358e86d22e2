#include "proof/conductor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"

namespace mpid {
namespace {

/// Once the cause of a failed roll call is known, the other masters get this long to add their mounts.
constexpr Seconds kStragglerTime{0.5};

/// Work goes on until a renewal is judged. So once it has failed, each phase that could still tell the cause
/// gets no longer than this.
constexpr Seconds kDiagnosisTime{2};

std::vector<LockKind> kinds_that_passed(const std::vector<LockCounts>& all) {
  std::vector<LockKind> kinds;
  for (const LockCounts& counts : all) {
    if (counts.passed) kinds.push_back(counts.kind);
  }
  return kinds;
}

}  // namespace

Conductor::Conductor(Charter charter, const Topology& topology, Instant wall_deadline)
    : charter_(std::move(charter)), roll_call_(topology), wall_deadline_(wall_deadline) {}

Actions Conductor::start(Instant now) {
  open(0, now);
  return std::exchange(actions_, {});
}

Actions Conductor::tick(bool vote_open, Instant now) {
  if (now < next_tick(vote_open)) return {};
  if (part_ == Part::kIdle && schedule_) {
    if (!room_for_renewal(now)) return halt(now);
    ensure(schedule_->due(now), "no renewal starts early");
    const Seconds start_delay = now - schedule_->due_at();
    schedule_->begin(now);
    open(schedule_->metrics().in_flight_generation, now);
    result_.start_delay = start_delay;
  } else if (overdue_ || (part_ == Part::kRollCall && !roll_call_.errors().empty())) {
    end_phase(now);
  } else if (hurry_at_ != kNever) {
    litmus_->cut_phase_short();
    now < deadline_ ? end_phase(now) : end_part(now);
  } else {
    inquire(now);
  }
  return std::exchange(actions_, {});
}

Instant Conductor::next_tick(bool vote_open) const {
  return part_ == Part::kIdle ? renewal_at(vote_open) : std::min(deadline_, hurry_at_);
}

Instant Conductor::renewal_at(bool vote_open) const {
  if (!schedule_) return kNever;
  const Instant at = schedule_->due_at() + (vote_open ? charter_.timeout : Seconds{0});
  return room_for_renewal(at) ? at : kNever;
}

bool Conductor::room_for_renewal(Instant start) const {
  return wall_deadline_ > start + charter_.timeout + kWallTimeMargin;
}

void Conductor::open(Generation generation, Instant now) {
  const std::size_t seats = roll_call_.seats().size();
  heading_ = {charter_.policy.epoch, generation, charter_.token(generation), 0};
  began_at_ = now;
  deadline_ = now + charter_.timeout;
  result_ = {.generation = generation};
  for (const LockKind kind : charter_.kinds) result_.locks.push_back({.kind = kind});
  signed_.assign(seats, {});
  part_ = Part::kRollCall;
  roll_call_.open(generation);
  pending_.assign(seats, true);
  unanswered_ = seats;
  for (const Member& member : roll_call_.seats()) actions_.emplace_back(Send{member.rank, Summons{heading_}});
}

std::optional<Seat> Conductor::awaited(Rank from, const Heading& heading) {
  if (part_ == Part::kHalted) return std::nullopt;
  const std::optional<Seat> seat = roll_call_.seat_of(from);
  if (seat && part_ != Part::kIdle && heading == heading_ && pending_[*seat]) return seat;
  ++dropped_;
  return std::nullopt;
}

Actions Conductor::receive(Rank from, const Membership& membership, Instant now) {
  const std::optional<Seat> seat = awaited(from, membership.heading);
  if (!seat) return {};
  if (part_ != Part::kRollCall || !membership.observation.valid()) {
    ++dropped_;
    return {};
  }
  if (membership.observation.stop_requested) return {End{StopReason::kSignal}};
  roll_call_.record(*seat, membership.observation);
  if (overdue_ && membership.observation.error) excuses_[*seat].clear();
  return answered(*seat, now);
}

Actions Conductor::receive(Rank from, const Findings& findings, Instant now) {
  const std::optional<Seat> seat = awaited(from, findings.heading);
  if (!seat) return {};
  if (part_ == Part::kRollCall) {
    ++dropped_;
    return {};
  }
  experiment().record(*seat, phase_[*seat], findings.findings);
  if (part_ == Part::kLitmus) signed_[*seat] = findings.transcript;
  if (!findings.findings.empty()) hurry_if_failed(now);
  const auto is_fatal = [](const Finding& finding) { return finding.surprise != Surprise::kStale; };
  if (overdue_ && std::any_of(findings.findings.begin(), findings.findings.end(), is_fatal)) {
    excuses_[*seat].clear();
  }
  return answered(*seat, now);
}

Actions Conductor::receive(Rank from, const Alarm& alarm, Instant now) {
  const std::optional<Seat> seat = awaited(from, alarm.heading);
  if (!seat || part_ != Part::kLitmus || hurry_at_ != kNever) return {};
  litmus_->record(*seat, {}, {alarm.finding});
  hurry_if_failed(now);
  return {};
}

void Conductor::hurry_if_failed(Instant now) {
  const bool failed_renewal = part_ == Part::kLitmus && result_.generation > 0 && litmus_->failed();
  if (failed_renewal && !overdue_) hurry_at_ = std::min(hurry_at_, now + kDiagnosisTime);
}

Actions Conductor::receive(Rank from, const Excuse& excuse, Instant now) {
  const std::optional<Seat> seat = awaited(from, excuse.heading);
  if (!seat || !overdue_) return {};
  if (!excuse.stuck_in.empty()) excuses_[*seat] = "is stuck in " + one_line(excuse.stuck_in);
  return answered(*seat, now);
}

Actions Conductor::answered(Seat seat, Instant now) {
  pending_[seat] = false;
  if (--unanswered_ == 0) {
    end_phase(now);
  } else if (part_ == Part::kRollCall && roll_call_.cause_known(pending_)) {
    deadline_ = std::min(deadline_, now + kStragglerTime);
  }
  return std::exchange(actions_, {});
}

// The generation has failed by now. All that is left is to learn why.
void Conductor::inquire(Instant now) {
  overdue_ = true;
  deadline_ = now + kInquiryTime;
  excuses_.assign(pending_.size(), {});
  for (Seat seat = 0; seat < pending_.size(); ++seat) {
    if (!pending_[seat]) continue;
    excuses_[seat] = "had not finished";
    actions_.emplace_back(Send{roll_call_.seats()[seat].rank, Inquiry{heading_}});
  }
}

void Conductor::end_phase(Instant now) {
  if (hurry_at_ != kNever) hurry_at_ = now + kDiagnosisTime;
  const bool was_overdue = std::exchange(overdue_, false);
  for (Seat seat = 0; was_overdue && seat < excuses_.size(); ++seat) {
    if (excuses_[seat].empty()) continue;
    const Member& member = roll_call_.seats()[seat];
    const std::string why =
        fmt::format("after {:g} s, {} (rank {}) {}", charter_.timeout.count(), member.host, member.rank,
                    pending_[seat] ? "does not answer" : excuses_[seat]);
    part_ == Part::kRollCall ? roll_call_.time_out(seat, why) : experiment().time_out(seat, why);
  }
  if (was_overdue || part_ == Part::kRollCall || !order_next_phase()) end_part(now);
}

bool Conductor::order_next_phase() {
  phase_ = experiment().next_phase();
  ++heading_.step;
  unanswered_ = 0;
  pending_.assign(pending_.size(), false);
  for (Seat seat = 0; seat < phase_.size(); ++seat) {
    if (phase_[seat].empty()) continue;
    pending_[seat] = true;
    ++unanswered_;
    actions_.emplace_back(Send{roll_call_.seats()[seat].rank, Order{heading_, members_, phase_[seat]}});
  }
  return unanswered_ > 0;
}

// A generation is the roll call and the litmus. `check` adds the other kinds and a killed holder.
void Conductor::end_part(Instant now) {
  Part next = Part::kIdle;
  if (part_ == Part::kRollCall) {
    result_.errors = roll_call_.errors();
    if (result_.generation == 0) {
      result_.members = roll_call_.members();
      members_ = sha256(wire::encode(result_.members));
    }
    if (result_.errors.empty() && charter_.ring.hosts > 1) next = Part::kLitmus;
  } else if (part_ == Part::kLitmus) {
    judge_litmus();
    const auto about_a_kind = [](const Error& error) {
      return error.lock_kind && error.category != Category::kNotShared;
    };
    const bool worth_going_on = std::all_of(result_.errors.begin(), result_.errors.end(), about_a_kind);
    if (charter_.survey && worth_going_on) next = Part::kOtherKinds;
  } else if (part_ == Part::kOtherKinds) {
    result_.survey = Survey{litmus_->counts(), litmus_->errors()};
    const auto hung = [](const Error& error) { return error.category == Category::kTimeout; };
    if (std::none_of(result_.survey->errors.begin(), result_.survey->errors.end(), hung)) {
      next = Part::kKilledHolder;
    }
  } else if (result_.survey) {
    result_.survey->killed_holders = killed_holder_->results();
  }
  if (part_ == Part::kRollCall || part_ == Part::kLitmus) result_.elapsed = now - began_at_;
  next == Part::kIdle ? conclude(now) : begin_part(next, now);
}

void Conductor::begin_part(Part part, Instant now) {
  using Step = Litmus::Step;
  part_ = part;
  used_scratch_ = true;
  if (part != Part::kLitmus) deadline_ = now + charter_.timeout;
  if (part == Part::kLitmus) {
    litmus_ = std::make_unique<Litmus>(charter_, roll_call_.seats(), charter_.kinds, result_.generation,
                                       result_.generation == 0 ? Step::kMakeScratch : Step::kContend);
  } else if (part == Part::kOtherKinds) {
    std::vector<LockKind> others(kAllLockKinds.begin(), kAllLockKinds.end());
    for (const LockKind kind : charter_.kinds) std::erase(others, kind);
    litmus_ = std::make_unique<Litmus>(charter_, roll_call_.seats(), others, result_.generation, Step::kHold);
  } else {
    std::vector<LockCounts> tried = litmus_->counts();
    tried.insert(tried.begin(), result_.locks.begin(), result_.locks.end());
    killed_holder_ = std::make_unique<KilledHolderTrial>(kinds_that_passed(tried), pending_.size());
  }
  if (!order_next_phase()) end_part(now);
}

void Conductor::judge_litmus() {
  result_.locks = litmus_->counts();
  result_.errors = litmus_->errors();
  result_.data_coherent = litmus_->data_coherent();
  if (!result_.errors.empty()) return;
  // Each master signed the counts of a full pass, so this also fails if a single check was left out.
  const Digest transcript = charter_.transcript(result_.generation, members_, result_.locks);
  for (Seat seat = 0; seat < signed_.size(); ++seat) {
    if (signed_[seat] == transcript) continue;
    const Member& member = roll_call_.seats()[seat];
    result_.errors.push_back(blame(member, result_.generation, Category::kObservation,
                                   fmt::format("master {} does not agree on the transcript", member.rank)));
  }
  if (result_.errors.empty()) result_.transcript = transcript;
}

std::optional<Error> Conductor::unmet_requirement() const {
  if (!charter_.require_cross_host || verified_) return std::nullopt;
  const char* const reason = charter_.rehearsal         ? "the hosts of a rehearsal are not real"
                             : charter_.ring.hosts == 1 ? "all ranks run on one host"
                                                        : "two of the hosts share one mount of one kernel";
  return Error{.stage = Stage::kStartup,
               .category = Category::kSingleHost,
               .generation = 0,
               .detail = fmt::format("a proof across hosts is required, but {}", reason)};
}

void Conductor::conclude(Instant now) {
  if (result_.generation == 0) synthetic_ = charter_.rehearsal || roll_call_.shares_a_client();
  verified_ = result_.errors.empty() && result_.transcript && !synthetic_;
  if (result_.errors.empty()) {
    if (std::optional<Error> unmet = unmet_requirement()) result_.errors.push_back(std::move(*unmet));
  }
  result_.passed = result_.errors.empty();
  result_.cluster_lock_verified = verified_;
  result_.synthetic_topology = synthetic_;
  part_ = Part::kIdle;
  deadline_ = hurry_at_ = kNever;

  Ruling ruling{heading_};
  if (!result_.passed) ruling.cause = result_.errors.front();
  if (result_.passed) passed_ = result_.generation;
  if (schedule_) {
    schedule_->complete(result_.passed, now);
  } else if (result_.passed && charter_.renews()) {
    schedule_.emplace(charter_.policy, charter_.timeout, now);
  }
  for (const Member& member : roll_call_.seats()) actions_.emplace_back(Send{member.rank, ruling});
  actions_.emplace_back(Emit{result_});
  if (schedule_) actions_.emplace_back(Emit{schedule_->metrics()});
  if (!result_.passed) actions_.emplace_back(End{StopReason::kFailure, result_.errors});
}

Actions Conductor::halt(Instant now) {
  const bool surveying = part_ == Part::kOtherKinds || part_ == Part::kKilledHolder;
  if (surveying) {
    conclude(now);
  } else if (overdue_) {
    charter_.survey = false;
    end_phase(now);
  } else if ((part_ == Part::kRollCall && !roll_call_.errors().empty()) ||
             (part_ == Part::kLitmus && litmus_->failed())) {
    charter_.survey = false;
    end_part(now);
  }
  if (schedule_) schedule_->abandon();
  part_ = Part::kHalted;
  deadline_ = hurry_at_ = kNever;
  overdue_ = false;
  return std::exchange(actions_, {});
}

std::optional<RenewalMetrics> Conductor::metrics() const {
  if (!schedule_) return std::nullopt;
  return schedule_->metrics();
}

Experiment& Conductor::experiment() {
  ensure(litmus_ != nullptr, "an experiment follows the roll call");
  if (part_ == Part::kKilledHolder) return *killed_holder_;
  return *litmus_;
}

}  // namespace mpid
