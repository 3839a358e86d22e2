#include "proof/phase_barrier.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "proof/evidence.hpp"

namespace mpid {
namespace {

/// How long a late master has to say what it is stuck in.
constexpr Seconds kStallQueryTime{1};

}  // namespace

void PhaseBarrier::set_time_limit(Seconds limit, Instant now) {
  limit_ = limit;
  deadline_ = now + limit;
}

void PhaseBarrier::next_phase() {
  ++header_.phase;
  awaited_.assign(masters_.size(), false);
  outstanding_ = 0;
  late_.clear();
  hurry_at_.reset();
  expired_ = false;
}

void PhaseBarrier::request(MasterIndex master, decltype(ProofRequest::body) body, ProofActions& out) {
  ensure(!awaits(master), "a master gets one request in each phase");
  awaited_[master] = true;
  ++outstanding_;
  out.emplace_back(Send<ProofRequest>{masters_[master].rank, {header_, std::move(body)}});
}

void PhaseBarrier::replied(MasterIndex master, bool has_fault) {
  ensure(awaits(master), "a master's reply counts once");
  awaited_[master] = false;
  --outstanding_;
  if (overdue()) late_.at(master) = has_fault ? "" : "had not finished";
}

void PhaseBarrier::stalled(MasterIndex master, const std::string& call) {
  if (!overdue()) return;
  replied(master, false);
  if (!call.empty()) late_.at(master) = "is stuck in " + one_line(call);
}

void PhaseBarrier::tick(Instant now, ProofActions& out) {
  if (now < next_tick()) return;
  expired_ = overdue() || hurry_at_;
  if (expired_) return;
  deadline_ = now + kStallQueryTime;
  for (MasterIndex master = 0; master < masters_.size(); ++master) {
    if (!awaits(master)) continue;
    late_[master] = "does not answer";
    out.emplace_back(Send<ProofRequest>{masters_[master].rank, {header_, StallQuery{}}});
  }
}

std::vector<Error> PhaseBarrier::take_timeouts() {
  std::vector<Error> errors;
  for (auto& [master, what] : late_) {
    if (what.empty()) continue;
    errors.push_back(blame(masters_[master], header_.generation, Category::kTimeout,
                           fmt::format("after {:g} s, {} {}", limit_.count(), describe(masters_[master]),
                                       std::exchange(what, {}))));
  }
  return errors;
}

}  // namespace mpid
