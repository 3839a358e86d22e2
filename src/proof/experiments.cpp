#include "proof/experiments.hpp"

#include <algorithm>

#include "proof/assessment.hpp"

namespace mpid {
namespace {

/// It must not hold up a job that has not asked for it.
constexpr Seconds kLongestUnrequiredTrial{3};

using Plan = std::vector<PlannedExperiment>;

auto trial_of(Claim claim) {
  return [claim](GenerationContext& context) { return trial(context, claim); };
}

Plan start_up_plan(const ProofConfig& config) {
  Plan plan{{lock_litmus}, {sharing_diagnosis}, {tidy_up}};
  for (const Claim& claim : config.required)
    plan.push_back({trial_of(claim), true, config.guarantee_timeout, true});
  // `data_coherent` needs this one, whether it is required or not.
  for (const Claim& claim : claims_of(Guarantee::kFreshData, config.kinds)) {
    if (std::ranges::count(config.required, claim) == 0)
      plan.push_back({trial_of(claim), false,
                      std::min({config.guarantee_timeout, config.timeout, kLongestUnrequiredTrial}), true});
  }
  plan.push_back({other_kinds_litmus, false, config.timeout});
  plan.push_back({killed_holder, false, config.timeout});
  return plan;
}

// A slow renewal leaves its last trials out, so each comes first in turn.
Plan renewal_plan(const ProofConfig& config, Generation generation) {
  Plan plan{{lock_litmus}, {fresh_lock_diagnosis}};
  for (std::size_t index = 0; index < config.required.size(); ++index) {
    const Claim& claim = config.required[(index + generation) % config.required.size()];
    if (is_renewed(claim.guarantee)) plan.push_back({.make = trial_of(claim), .own_lane = true});
  }
  return plan;
}

Plan audit_plan(const ProofConfig& config) {
  Plan plan;
  const auto add = [&](auto make) { plan.push_back({make, true, config.timeout, true}); };
  // A host that stalls ends a census. The second one goes on without that host.
  const auto add_census = [&](std::optional<LockKind> kind) {
    for (int attempt = 0; attempt < 2; ++attempt)
      add([kind](GenerationContext& context) { return census(context, kind); });
  };
  add_census(std::nullopt);
  for (const LockKind kind : kAllLockKinds) {
    add_census(kind);
    add([kind](GenerationContext& context) { return audit_litmus(context, kind); });
  }
  for (const Claim& claim : all_claims()) {
    if (claim.guarantee > Guarantee::kExclusion)
      plan.push_back({trial_of(claim), true, config.guarantee_timeout, true});
    if (claim.guarantee == Guarantee::kFreshData)
      plan.push_back({[claim](GenerationContext& context) { return reversed_trial(context, claim); }, true,
                      config.guarantee_timeout, true});
  }
  add(wait_for_stalls);
  add(tidy_up);
  return plan;
}

}  // namespace

std::vector<PlannedExperiment> plan_experiments(const ProofConfig& config, Generation generation) {
  if (config.ring.hosts == 1) {
    if (generation == 0 || config.audits()) return {};
    // It has a lane of its own, since an earlier look for witnesses may still hang.
    return {{.make = own_mount, .own_lane = true}};
  }
  if (config.audits()) return audit_plan(config);
  return generation == 0 ? start_up_plan(config) : renewal_plan(config, generation);
}

}  // namespace mpid
