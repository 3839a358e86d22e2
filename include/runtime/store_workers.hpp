// The threads on which a campaign master's store requests run.
#pragma once

#include <atomic>

#include "campaign/shard.hpp"
#include "os/blocking_worker.hpp"
#include "runtime/inbox.hpp"
#include "store/folder_store.hpp"

namespace mpid {

class StoreWorkers {
 public:
  /// `settings` and `inbox` must outlive them.
  StoreWorkers(const Settings& settings, Rank rank, Inbox& inbox)
      : inbox_(inbox),
        store_(settings, rank),
        client_({settings.directory, settings.locks, settings.probe, settings.campaign}, store_) {}

  void submit(campaign::StoreRequest request);
  void report_stalls(RankTick& tick) const;

 private:
  /// A heartbeat never waits behind a publication, nor a worker's next input behind a scan.
  enum : std::uint8_t { kJournal, kLoading, kSeeds, kFindings, kExports, kFirstPublishing };

  [[nodiscard]] std::size_t worker_for(const campaign::StoreRequest& request) const;

  Inbox& inbox_;
  FolderStore store_;
  campaign::StoreClient client_;
  std::array<BlockingWorker, kFirstPublishing + campaign::kParallelPublications> workers_;
  /// A job stops counting before it posts its answer, so that the request which follows finds its thread
  /// free.
  std::array<std::atomic<int>, std::tuple_size_v<decltype(workers_)>> unanswered_{};
};

}  // namespace mpid
