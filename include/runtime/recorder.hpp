// Rank 0's records: one whole line at a time, and the verdict last, even if their usual place has failed.
//
// They are written on a thread of their own, since a pipe may be full and a file on a mount that hangs.
#pragma once

#include <atomic>

#include "report/reporter.hpp"
#include "runtime/log.hpp"
#include "runtime/metrics_file.hpp"

namespace mpid {

class Recorder {
 public:
  /// `path` is empty for standard output. A write that takes longer than `timeout` fails the job.
  Recorder(ReportContext context, std::string path, Seconds timeout, Log& log);

  void emit(const Record& record);
  /// Call it often.
  void follow_rotation();
  /// Fails once, when a write has failed or hangs. No record is written after that.
  Result<Done> check() { return check(timeout_); }
  /// The same, after waiting for all that is under way, such as the opening of the file.
  Result<Done> flush(Seconds limit);
  /// Returns the exit code, which is a failure's if the verdict cannot be written.
  int write_verdict(Verdict verdict);

 private:
  Result<Done> check(Seconds limit);
  void submit(std::function<Io<Done>()> call);
  void write(const std::string& line);
  void show(Rendered rendered);

  Reporter reporter_;
  std::string path_;
  Seconds timeout_;
  Log& log_;
  bool broken_ = false;
  MetricsFile file_{path_};
  IoError failure_;  // The worker sets it once, and then `failed_`.
  std::atomic<bool> failed_ = false;
  BlockingWorker worker_;
  BlockingWorker last_resort_;
};

/// Says that a worker of rank 0 has not ended its job within `limit`.
Error stuck(const BlockingWorker& worker, Seconds limit);

}  // namespace mpid
