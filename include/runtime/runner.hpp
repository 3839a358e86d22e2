// A worker's second thread: the loop that joins campaign::Worker to the workspace and to the processes of
// both targets.
#pragma once

#include <atomic>

#include "campaign/worker.hpp"
#include "os/blocking_worker.hpp"
#include "runtime/coverage_target.hpp"
#include "runtime/inbox.hpp"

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
  /// Returns the answer, if the action has one.
  std::optional<campaign::RunEvent> perform(campaign::RunAction& action);
  campaign::RunEvent wait(Instant until);
  campaign::RunEvent launch(const campaign::LaunchTarget& action);
  void fail(Error error);

  const CampaignSettings& settings_;
  Inbox& inbox_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::string> environment_ = campaign::with_sanitizer_defaults(environment_without_mpi());
  std::mutex mutex_;
  std::deque<campaign::Assign> waiting_;
  campaign::Worker core_{settings_};
  std::optional<Workspace> workspace_;
  std::unique_ptr<Supervisor> supervisor_;
  bool target_running_ = false;
  std::optional<CoverageTarget> coverage_target_;
  BlockingWorker worker_;
};

}  // namespace mpid
