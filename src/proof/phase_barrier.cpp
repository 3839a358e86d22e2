#include "proof/phase_barrier.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "proof/evidence.hpp"

namespace mpid {
namespace {

/// How long a late master has to say what it is stuck in.
constexpr Seconds kStallQueryTime{1};
constexpr std::string_view kNoAnswer = "does not answer";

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
    late_[master] = kNoAnswer;
    out.emplace_back(Send<ProofRequest>{masters_[master].rank, {header_, StallQuery{}}});
  }
}

bool PhaseBarrier::root_cut_off() const {
  std::size_t hosts = 0;
  for (MasterIndex master = 0; master < masters_.size(); ++master) {
    if (masters_[master].host == masters_.front().host) continue;
    const auto late = late_.find(master);
    if (late == late_.end() || late->second != kNoAnswer) return false;
    if (masters_[master].representative) ++hosts;
  }
  return hosts >= 2;
}

std::vector<Error> PhaseBarrier::take_timeouts() {
  const auto timeout = [&](MasterIndex master, std::string_view what) {
    return blame(masters_[master], header_.generation, Category::kTimeout,
                 fmt::format("after {:g} s, {} {}", limit_.count(), describe(masters_[master]), what));
  };
  std::vector<Error> unanswered;
  std::vector<Error> slow;
  if (root_cut_off()) {
    unanswered.push_back(timeout(0, "seems cut off, since no other host answers"));
    for (auto& [master, what] : late_) {
      if (what == kNoAnswer) what.clear();
    }
  }
  for (auto& [master, what] : late_) {
    if (!what.empty()) (what == kNoAnswer ? unanswered : slow).push_back(timeout(master, what));
    what.clear();
  }
  if (unanswered.empty()) return slow;
  // A file server makes healthy hosts wait for a client that it has lost, so they are not blamed.
  if (!slow.empty()) unanswered.front().detail += "; also, " + slow.front().detail;
  return unanswered;
}

}  // namespace mpid
