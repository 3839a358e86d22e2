// A worker's second thread: the loop that joins each campaign::Run to the workspace and to the target's
// process.
#pragma once

#include <atomic>

#include "os/blocking_worker.hpp"
#include "os/supervisor.hpp"
#include "runtime/inbox.hpp"
#include "store/workspace.hpp"

namespace mpid {

class Runner {
 public:
  /// `settings` and `inbox` must outlive it.
  Runner(const CampaignSettings& settings, Inbox& inbox);

  void submit(campaign::Assign assign);
  void close();

 private:
  // These run on the thread.
  Result<Done> open();
  campaign::RunResult run(campaign::Assign assign);
  campaign::RunEvent wait(Instant until);
  campaign::RunEvent launch(const campaign::LaunchTarget& action);
  void fail(Error error);

  const CampaignSettings& settings_;
  Inbox& inbox_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::string> environment_ = campaign::with_sanitizer_defaults(environment_without_mpi());
  std::mutex mutex_;
  std::deque<campaign::Assign> waiting_;
  std::optional<Workspace> workspace_;
  std::unique_ptr<Supervisor> supervisor_;
  bool target_running_ = false;
  BlockingWorker worker_;
};

}  // namespace mpid
