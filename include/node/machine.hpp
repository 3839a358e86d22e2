// All that a Node needs from the world. The daemon backs it with MPI, threads and files, the simulator with
// models of them.
#pragma once

#include <functional>
#include <string>

#include "base/log_line.hpp"
#include "base/time.hpp"
#include "proof/disk.hpp"
#include "proof/records.hpp"

namespace mpid {

class Machine {
 public:
  /// Runs on the control thread.
  using Completion = std::function<void(Instant now)>;
  /// Runs on the disk thread, so it must not touch the Node. It leaves that to what it returns.
  using DiskJob = std::function<Completion(Disk& disk)>;

  virtual ~Machine() = default;

  /// Never blocks. Messages between two ranks keep their order.
  virtual void send(Rank to, std::string bytes) = 0;
  /// Jobs run one after another, in order.
  virtual void on_disk(DiskJob job) = 0;
  /// The file-system call that the disk thread is in, if any.
  [[nodiscard]] virtual std::string current_call() const = 0;
  /// May throw.
  virtual Identity read_processor() = 0;

  virtual void log(LogLine line) = 0;
  virtual void emit(const Record& record) = 0;
  /// Writes the verdict and waits, for a bounded time, until it is out. Returns the exit code, which is a
  /// failure's if that did not work.
  virtual int pronounce(Verdict verdict) = 0;
};

}  // namespace mpid
