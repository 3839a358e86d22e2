// A master's disks. Each is made when it is first asked for, with a thread of its own.
#pragma once

#include <map>

#include "job/settings.hpp"
#include "lockfs/scratch_disk.hpp"
#include "os/blocking_worker.hpp"
#include "runtime/inbox.hpp"

namespace mpid {

class DiskWorkers {
 public:
  /// `settings` and `inbox` must outlive them.
  DiskWorkers(const Settings& settings, std::string start_id, const std::string& boot_id, Inbox& inbox);

  /// The job's result goes to the inbox.
  void submit(DiskId id, std::function<RankEvent(Disk&)> job);
  [[nodiscard]] Stall latest_stall() const;

 private:
  struct Worker {
    ScratchDisk disk;  // The thread's alone.
    BlockingWorker thread{};

    Worker(ProbeConfig config, const std::string& id) : disk(std::move(config), id) {}
  };

  const Settings& settings_;
  std::string start_id_;
  std::string process_table_;
  Inbox& inbox_;
  std::map<DiskId, Worker> workers_;
};

}  // namespace mpid
