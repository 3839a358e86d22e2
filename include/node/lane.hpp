// A thread for calls that may block, perhaps for ever. The control thread makes none, so it keeps its
// deadlines.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "storage/call_trace.hpp"

namespace mpid {

class Lane {
 public:
  Lane();
  /// Waits for all jobs. A rank never destroys its lanes: it exits past them, since one may be stuck.
  ~Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  /// Jobs run one after another, in order. They answer through the Inbox.
  void submit(std::function<void()> job);

  /// The file-system call that the lane is in, such as "fsync(journal)", or nothing.
  [[nodiscard]] std::string current_call() const { return trace_.current(); }

 private:
  void serve();

  CallTrace trace_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;

  bool closing_ = false;
  std::thread thread_;
};

}  // namespace mpid
