// Finds out whether a lock comes free when its holder is killed. A child process on the first host takes the
// lock and is killed, and the second host tries for it before and after.
#include <algorithm>

#include "proof/experiments.hpp"

namespace mpid {
namespace {

template <MasterIndex Host>
Actors host(const GenerationContext& /*context*/, LockKind /*kind*/) {
  return {{Host, 0}};
}

std::vector<Step> killed_holder_steps() {
  using enum Call;
  using enum Expect;
  return {
      {0, host<0>, Purpose::kOrphan, {{kCreate}, {kClose, kAnything}, {kLockInChild}}},
      {1, host<1>, Purpose::kOrphan, {{kOpen}, {kLock, kRefusal}, {kClose, kAnything}}},
      {2, host<0>, Purpose::kOrphan, {{kKillChild}}},
      {3, host<1>, Purpose::kOrphan, {{kOpen}, {kLock, kEventualGrant}}},
  };
}

/// A kind that meets any anomaly but a late release is left out, since that says nothing either way.
class KilledHolderExperiment final : public Experiment {
 public:
  KilledHolderExperiment(GenerationContext& context, std::vector<LockKind> kinds)
      : Experiment(context, std::move(kinds), killed_holder_steps()) {}

  void report() override { context_.result.survey->killed_holders = results_; }

 private:
  void on_result(const PlannedTask& /*task*/, const OpResult& result) override {
    if (result.anomaly == Anomaly::kNotReleased) still_held_.push_back(result.task);
  }

  void on_task(const PlannedTask& task, bool as_expected) override {
    const bool decided = as_expected || std::ranges::count(still_held_, task.id) > 0;
    if (task.step->phase == 3 && decided) results_.push_back({task.file.kind, as_expected});
  }

  std::vector<std::uint32_t> still_held_;
  std::vector<KilledHolder> results_;
};

}  // namespace

std::unique_ptr<Experiment> killed_holder(GenerationContext& context) {
  const std::optional<Survey>& survey = context.result.survey;
  if (!survey || std::ranges::count(survey->errors, Category::kTimeout, &Error::category) > 0) return nullptr;
  std::vector<LockKind> kinds;
  for (const std::vector<LockCounts>& tried : {context.result.locks, survey->locks}) {
    for (const LockCounts& counts : tried) {
      if (counts.passed) kinds.push_back(counts.kind);
    }
  }
  return std::make_unique<KilledHolderExperiment>(context, std::move(kinds));
}

}  // namespace mpid
