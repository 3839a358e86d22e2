// One simulated rank: the real RankCore, with models in place of MPI, threads, files and child processes.
#pragma once

#include "job/rank_core.hpp"
#include "sim/command.hpp"
#include "sim/job.hpp"
#include "sim/runner.hpp"
#include "sim/store.hpp"

namespace mpid::sim {

class RankProcess final : public Process {
 public:
  RankProcess(Job& job, Rank rank, const Role& role, const Identity& identity);

  void handle(RankEvent event);
  void terminate(Seconds at);
  void terminate_target(Seconds at);
  void start_warden(GuardedTasks& tasks);
  /// Unlike a rank that is only frozen, its warden notices.
  void die();

 private:
  Instant tick() override;
  void perform(RankAction& action);
  void on_disk(DiskId id, std::function<RankEvent(Disk&)> job);
  void on_store(campaign::StoreRequest request);
  void exit(const ExitPlan& plan);
  Seconds disk_delay();

  Job& job_;
  Rank rank_;
  std::string name_;
  Identity identity_;
  std::uint32_t host_;
  RankCore core_;
  std::map<DiskId, std::pair<Client, Thread>> disks_;
  ModelStore store_;
  campaign::StoreClient store_client_;
  std::deque<Thread> store_threads_;  // The journal's comes first.
  std::optional<ModelRunner> runner_;
  std::optional<WardenProcess> warden_;
};

}  // namespace mpid::sim
