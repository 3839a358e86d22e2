// Reads the environments of other processes, without ever waiting for long.
//
// That needs a lock on the process's memory map, which one in mmap on a frozen mount holds until the mount is
// back. So each read is made on a thread that can be left behind.
#pragma once

#include <map>
#include <memory>

#include "base/process.hpp"
#include "os/blocking_worker.hpp"

namespace mpid {

class EnvironmentReader {
 public:
  /// Fills in `environment`, or else sets `unread`.
  void read(const std::vector<ProcessFacts*>& processes);

 private:
  struct Reading {
    std::future<std::vector<std::string>> result;
    std::unique_ptr<BlockingWorker> worker{};  ///< Once it has been left behind.
  };

  void begin(const ProcessId& process);

  std::unique_ptr<BlockingWorker> worker_;
  std::map<ProcessId, Reading> readings_;
};

}  // namespace mpid
