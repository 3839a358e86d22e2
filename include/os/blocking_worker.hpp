// A thread for calls that may block, perhaps for ever. A thread that keeps deadlines hands such calls to it.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "base/core.hpp"
#include "os/call_trace.hpp"
#include "os/clock.hpp"

namespace mpid {

class BlockingWorker {
 public:
  BlockingWorker() : thread_([this] { serve(); }) {}
  /// Waits for all jobs. The daemon never destroys a worker: it exits without waiting, since one may be
  /// stuck.
  ~BlockingWorker();

  /// Jobs run one after another, in order.
  void submit(std::function<void()> job);

  template <typename Job>
  auto call(Job job) -> std::future<decltype(job())> {
    const auto task = std::make_shared<std::packaged_task<decltype(job())()>>(std::move(job));
    auto result = task->get_future();
    submit([task] { (*task)(); });
    return result;
  }
  /// Submits `job` and waits for its result. If that does not come within `limit`, the job stays queued.
  template <typename Job>
  auto call_within(Seconds limit, Job job) -> std::optional<decltype(job())> {
    auto result = call(std::move(job));
    for (const Deadline deadline(limit); !deadline.passed();) {
      if (result.wait_for(RunningClock::kLongestSleep) == std::future_status::ready) return result.get();
    }
    return std::nullopt;
  }
  /// Says whether all jobs that have been submitted end within `limit`.
  bool drain(Seconds limit) {
    return call_within(limit, [] { return true; }).has_value();
  }

  /// A long job calls this now and then, so that it does not count as stalled.
  void note_progress();
  [[nodiscard]] Stall stall() const;
  /// The number of unfinished jobs, including the one that runs.
  [[nodiscard]] std::size_t backlog() const;

 private:
  struct QueuedJob {
    std::function<void()> run;
    Instant waiting_since;
  };

  void serve();

  CallTrace trace_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<QueuedJob> jobs_;  // The first stays here while it runs.
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace mpid
