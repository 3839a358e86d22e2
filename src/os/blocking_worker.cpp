#include "os/blocking_worker.hpp"

#include <utility>

namespace mpid {

BlockingWorker::~BlockingWorker() {
  submit([this] { closing_ = true; });
  thread_.join();
}

void BlockingWorker::submit(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back({std::move(job), read_clock().running});
  }
  changed_.notify_one();
}

void BlockingWorker::note_progress() {
  const std::scoped_lock lock(mutex_);
  for (QueuedJob& job : jobs_) job.waiting_since = read_clock().running;
}

Stall BlockingWorker::stall() const {
  const std::scoped_lock lock(mutex_);
  if (jobs_.empty()) return {};
  return {read_clock().running - jobs_.front().waiting_since, trace_.current()};
}

std::size_t BlockingWorker::backlog() const {
  const std::scoped_lock lock(mutex_);
  return jobs_.size();
}

void BlockingWorker::serve() {
  trace_.attach_this_thread();
  for (std::unique_lock lock(mutex_); !closing_; jobs_.pop_front()) {
    changed_.wait(lock, [this] { return !jobs_.empty(); });
    std::function<void()> job = std::move(jobs_.front().run);
    lock.unlock();
    job();
    job = nullptr;  // What it captured may hold a descriptor, and closing one can block too.
    lock.lock();
  }
}

}  // namespace mpid
