// The loop of a rank's control thread, which joins its RankCore to MPI, signals and the other threads. That
// thread makes the MPI calls and keeps the deadlines, so it never touches a file system.
#pragma once

#include "job/rank_core.hpp"
#include "mpi/transport.hpp"
#include "runtime/disk_workers.hpp"
#include "runtime/recorder.hpp"
#include "runtime/runner.hpp"
#include "runtime/store_workers.hpp"
#include "runtime/warden_link.hpp"

namespace mpid {

class RankLoop {
 public:
  /// `recorder` is null except on the root. All must outlive the loop.
  RankLoop(const RankCore::Config& config, Transport& transport, Log& log, Recorder* recorder);

  /// Ends in the exit of the process, which does not wait for any thread.
  [[noreturn]] void run();

 private:
  /// Returns whether more messages may be waiting.
  bool take_events();
  void take_warden_reports();
  void take_guard_orders();
  std::optional<RankEvent> verdict_delivered();
  void handle(RankEvent event);
  /// Returns the answer, if there is one at once.
  std::optional<RankEvent> perform(RankAction action);
  [[nodiscard]] Seconds sleep_length(Instant now) const;
  void sleep(Seconds length);

  const Settings& settings_;
  Transport& transport_;
  Log& log_;
  Recorder* recorder_;
  RankCore core_;
  Descriptor signals_;
  Inbox inbox_;
  DiskWorkers disks_;
  bool awaits_disk_ = false;
  std::optional<StoreWorkers> store_;
  std::optional<Runner> runner_;
  std::optional<WardenLink> warden_;
  int guard_orders_;                                 // -1 if there are none.
  std::optional<std::pair<int, Deadline>> written_;  // The verdict's exit code, until the core is told.
};

}  // namespace mpid
