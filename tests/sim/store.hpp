// One master's view of the world's campaign folder.
#pragma once

#include "campaign/store.hpp"
#include "sim/job.hpp"
#include "sim/process.hpp"

namespace mpid::sim {

class ModelStore final : public campaign::Store {
 public:
  ModelStore(Job& job, const Process& process, Rank rank) : job_(job), process_(process), rank_(rank) {}

  /// The call of the last request that will never return, if any.
  std::string take_stuck_call() { return std::exchange(stuck_in_, {}); }

  Result<Done> check_seed_folder() override { return Done{}; }
  Io<std::optional<std::string>> foreign_state() override { return std::optional<std::string>(); }
  Io<Done> create_state() override { return Done{}; }
  Io<Done> lock(LockKind kind) override;
  Io<std::optional<std::string>> read_history(campaign::History& history) override;
  Io<Done> read_lineage(const std::function<void(const campaign::Descent&)>& visit) override;
  Io<std::optional<campaign::LastFind>> last_find() override { return std::optional<campaign::LastFind>(); }
  Io<campaign::Fence> acquire_fence() override;
  Io<Done> prepare_start(campaign::Fence /*fence*/) override { return Done{}; }
  Io<Done> list_corpus(const std::function<void(const Digest&)>& visit) override;

  Io<Done> join(campaign::Fence fence) override;
  Io<std::vector<campaign::Fence>> fences() override { return std::vector{folder_.fence}; }
  Io<Done> append(const std::vector<campaign::DoneRecord>& records) override;
  Io<Done> append_solver_record(const campaign::SolverRecord& record) override;
  Io<campaign::Published> publish(const campaign::Publish& batch) override;
  Io<campaign::Loaded> load(const campaign::Load& batch) override;
  Io<Done> file(const campaign::FileFindings& batch) override;
  campaign::SeedsFound scan_seeds() override;
  Io<Done> note_coverage(std::uint64_t /*edges*/) override { return Done{}; }

  Io<std::vector<campaign::TestCaseId>> exported_ids() override;
  Io<Done> export_as(campaign::TestCaseId id, std::string_view content) override;

 private:
  /// The steps of recovery and of an export take time, in which an earlier start may go on writing.
  void take_time();

  Job& job_;
  const Process& process_;
  Rank rank_;
  World& world_ = job_.world;
  CampaignFolder& folder_ = world_.folder;
  campaign::Fence fence_ = 0;
  std::string stuck_in_;
  std::size_t seeds_scanned_ = 0;
  int scan_steps_ = 0;
  std::set<int> test_cases_seen_;
};

}  // namespace mpid::sim
