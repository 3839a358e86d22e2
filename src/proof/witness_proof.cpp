#include "proof/witness_proof.hpp"

#include <fmt/format.h>

#include <utility>

#include "proof/evidence.hpp"

namespace mpid {
namespace {

constexpr Seconds kPauseBetweenLooks{0.25};

/// The shares of the timeout for which a job waits for an answer, or for a witness that restarts. One that
/// would start without a witness too has less patience, since a leftover makes every such job wait.
constexpr double kPatience = 1.0 / 3;
constexpr double kPatienceIfOptional = 0.1;
/// Enough for a few turns of a witness.
constexpr Seconds kLeastPatience{2};

}  // namespace

void WitnessProof::begin(Generation generation, const Member& root, Instant now, ProofActions& out) {
  state_ = State::kLooking;
  generation_ = generation;
  root_ = root;
  if (!report_.shows_double_grant()) report_ = {};
  const bool optional = generation == 0 && !config_.require_cross_host;
  look_at_ = looking_for_ ? kNever : now;
  last_look_at_ =
      now + std::max(kLeastPatience, config_.timeout * (optional ? kPatienceIfOptional : kPatience));
  deadline_ = now + config_.timeout;
  tick(now, out);
}

void WitnessProof::tick(Instant now, ProofActions& out) {
  if (state_ != State::kLooking) return;
  if (now >= std::min(deadline_, limit())) {
    state_ = State::kOver;
    if (!report_.testimony && report_.obstacles.empty())
      report_.obstacles = {"the search for a witness has not returned"};
  } else if (now >= look_at_) {
    look_at_ = kNever;
    looking_for_ = generation_;
    out.emplace_back(LookForWitnesses{root_.host, root_.boot_id, config_.kinds, config_.trusted_witnesses});
  }
}

void WitnessProof::looked(WitnessReport report, Instant now, ProofActions& out) {
  const bool in_time = std::exchange(looking_for_, {}) == generation_;
  // A double grant is never too late. It stands in the next generation, even if no look returns in that.
  if (report.shows_double_grant() || (in_time && state_ == State::kLooking)) report_ = std::move(report);
  if (state_ != State::kLooking) return;
  look_at_ = in_time ? now + kPauseBetweenLooks : now;
  if (in_time && (now >= last_look_at_ || !worth_waiting())) state_ = State::kOver;
  tick(now, out);
}

// A witness with local locks must not end a running job while the sound one restarts.
bool WitnessProof::worth_waiting() const {
  if (report_.testimony) return report_.in_doubt && generation_ > 0;
  return generation_ > 0 || (config_.require_cross_host ? report_.expected : report_.awaits_answer);
}

std::optional<WitnessResult> WitnessProof::finish(Qualification& result, ProofActions& out) {
  state_ = State::kIdle;
  if (report_.awaits_answer || looking_for_ == generation_)
    out.emplace_back(RunTasks{0, {{.ops = {{Call::kCloseAll}}}}});
  WitnessResult shown{.generation = generation_, .testimony = report_.testimony};
  if (report_.testimony) {
    judge(*report_.testimony, result);
    shown.outcome = result.errors.empty() ? Outcome::kHolds : Outcome::kFails;
    if (result.errors.empty()) shown.obstacles = report_.obstacles;
  } else if (generation_ == 0 && !report_.expected && report_.obstacles.empty()) {
    return std::nullopt;
  } else {
    shown.obstacles = report_.obstacles;
    if (shown.obstacles.empty()) shown.obstacles = {"DIR and its parents have no folder of witnesses"};
    if (report_.mount_changed) {
      result.errors.push_back(
          blame(root_, generation_, Category::kObservation,
                fmt::format("on {}: DIR is no longer on the mount that was proved, and no "
                            "witness speaks for the new one",
                            describe(root_))));
    }
    undecided_renewals_ += generation_ > 0 && result.errors.empty() ? 1 : 0;
  }
  shown.undecided_renewals = undecided_renewals_;
  return shown;
}

WitnessResult WitnessProof::skipped(Generation generation) const {
  return {.generation = generation,
          .obstacles = {"this host has failed before any witness was tried"},
          .undecided_renewals = undecided_renewals_};
}

void WitnessProof::judge(const Testimony& testimony, Qualification& result) const {
  for (LockCounts& counts : result.locks) {
    counts.rounds = 1;
    counts.passed = std::ranges::count(testimony.granted_twice, counts.kind) == 0;
    counts.contention_checks = counts.passed ? 1 : 0;
    if (counts.passed) continue;
    result.errors.push_back(
        blame(root_, generation_, Category::kNotExcluded,
              fmt::format("{} held a shared {} lock, and the witness on {} was granted an exclusive one",
                          describe(root_), name(counts.kind), testimony.card.host)));
    result.errors.back().lock_kind = counts.kind;
  }
}

}  // namespace mpid
