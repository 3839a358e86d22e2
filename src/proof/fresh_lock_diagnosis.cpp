// Tells the two causes of a double grant in a renewal apart. If the same two masters exclude each other on a
// new file, the server dropped a held lock. It has also if the holder can no longer use its mount, as after
// an eviction. Otherwise a mount has changed.
#include <algorithm>

#include "proof/experiments.hpp"

namespace mpid {
namespace {

/// One side of each double grant. A file has the number of its holder.
template <MasterIndex DoubleGrant::*Side>
Actors parties(const GenerationContext& context, LockKind kind) {
  Actors actors;
  for (const DoubleGrant& grant : context.evidence.double_grants) {
    if (grant.kind == kind) actors.push_back({grant.*Side, grant.holder});
  }
  std::ranges::sort(actors);
  actors.erase(std::unique(actors.begin(), actors.end()), actors.end());
  return actors;
}

std::vector<Step> diagnosis_steps() {
  using enum Call;
  using enum Expect;
  return {
      {0, parties<&DoubleGrant::holder>, Purpose::kFresh, {{kCreate}, {kLock}}},
      {1,
       parties<&DoubleGrant::contender>,
       Purpose::kFresh,
       {{kOpen}, {kLock, kRefusal}, {kClose, kAnything}}},
  };
}

/// EACCES is the answer of Ceph's kernel client after an eviction.
bool shows_lost_mount(const OpResult& result) {
  return result.anomaly == Anomaly::kFailed &&
         std::ranges::count(std::array{ESHUTDOWN, ENOTCONN, ESTALE, EIO, EACCES}, result.error_number) > 0;
}

class FreshLockDiagnosis final : public Experiment {
 public:
  explicit FreshLockDiagnosis(GenerationContext& context)
      : Experiment(context, context.config.kinds, diagnosis_steps()) {}

  void report() override { context_.result.errors = context_.evidence.errors(); }

 private:
  void on_result(const PlannedTask& task, const OpResult& result) override {
    if (result.anomaly == Anomaly::kMissing)
      context_.evidence.add(task.master, task.file, result, task.master);
    for (DoubleGrant& grant : context_.evidence.double_grants) {
      if (task.step->phase == 0 && grant.holder == task.master && shows_lost_mount(result))
        grant.lost_mount = result;
    }
    end_after_this_phase();
  }

  void on_task(const PlannedTask& task, bool as_expected) override {
    for (DoubleGrant& grant : context_.evidence.double_grants) {
      const bool same_pair = grant.contender == task.master && grant.holder == task.file.number;
      if (task.step->phase == 1 && same_pair && grant.kind == task.file.kind)
        grant.fresh_lock_excludes = as_expected;
    }
  }
};

}  // namespace

std::unique_ptr<Experiment> fresh_lock_diagnosis(GenerationContext& context) {
  if (context.generation == 0 || context.evidence.double_grants.empty() || context.time_is_up) return nullptr;
  return std::make_unique<FreshLockDiagnosis>(context);
}

}  // namespace mpid
