// A renewal by witness puts up with a witness that gives no answer, so it must tell that from a mount that
// gives none. The root therefore first makes files of its own, and locks them. Any failure here is the job's.
#include "proof/experiments.hpp"

namespace mpid {
namespace {

Actors root(const GenerationContext& /*context*/, LockKind /*kind*/) { return {{0, 0}}; }

Actors root_once(const GenerationContext& context, LockKind kind) {
  return kind == context.config.kinds.front() ? root(context, kind) : Actors{};
}

std::vector<Step> own_mount_steps() {
  using enum Call;
  using enum Expect;
  return {
      {0, root_once, Purpose::kFolder, {{kRemoveFolder, kAnything}, {kMakeFolder}}},
      {1, root, Purpose::kControl, {{kCreate}, {kLock}, {kUnlock}, {kClose, kAnything}}},
      {2, root_once, Purpose::kFolder, {{kRemoveFolder, kAnything}}},
  };
}

class OwnMountExperiment final : public Experiment {
 public:
  explicit OwnMountExperiment(GenerationContext& context)
      : Experiment(context, context.config.kinds, own_mount_steps()) {}

  void time_out(Error timeout) override { context_.evidence.add(std::move(timeout)); }
  void report() override { context_.result.errors = context_.evidence.errors(); }

 private:
  void on_result(const PlannedTask& task, const OpResult& result) override {
    context_.evidence.add(task.master, task.file, result, task.master);
    end_after_this_phase();
  }
};

}  // namespace

std::unique_ptr<Experiment> own_mount(GenerationContext& context) {
  return std::make_unique<OwnMountExperiment>(context);
}

}  // namespace mpid
