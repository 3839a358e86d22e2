#include "runtime/disk_workers.hpp"

#include "job/roles.hpp"
#include "lockfs/sweep.hpp"

namespace mpid {
namespace {

/// The rest of its time lets the probe clean up, and report a late release as what it is.
constexpr double kReleaseShareOfProbe = 0.8;

/// An audit tests each kind of lock on its own, so that one which fails does not hide the others.
ProbeConfig probe_config(const Settings& settings, std::uint32_t folder, const std::string& process_table) {
  return {.directory = settings.folders().at(folder),
          .kinds = settings.command == Command::kAudit ? std::vector<LockKind>{} : settings.locks,
          .relies_on_durability = settings.command == Command::kRun,
          .release_timeout =
              std::min(settings.local_probe_timeout, generation_timeout(settings)) * kReleaseShareOfProbe,
          .scratch = settings.scratch,
          .process_table = process_table};
}

}  // namespace

DiskWorkers::DiskWorkers(const Settings& settings, std::string start_id, const std::string& boot_id,
                         Inbox& inbox)
    : settings_(settings),
      start_id_(std::move(start_id)),
      process_table_(own_process_table(boot_id)),
      inbox_(inbox) {}

void DiskWorkers::submit(DiskId id, std::function<RankEvent(Disk&)> job) {
  if (!workers_.contains(id)) {
    // Two folders of an audit may be one, by different mounts.
    const std::string scratch_id = id.folder == 0 ? start_id_ : start_id_ + "-" + std::to_string(id.folder);
    workers_.try_emplace(id, probe_config(settings_, id.folder, process_table_),
                         scratch_id + settings_.root_mark);
  }
  Worker& worker = workers_.at(id);
  worker.thread.submit([this, &worker, job = std::move(job)] { inbox_.post(job(worker.disk)); });
}

Stall DiskWorkers::latest_stall() const {
  Stall latest;
  for (const auto& [id, worker] : workers_) {
    Stall stall = worker.thread.stall();
    if (stall.length > Seconds{0} && (latest.length == Seconds{0} || stall.length < latest.length))
      latest = std::move(stall);
  }
  return latest;
}

}  // namespace mpid
