#include "node/lane.hpp"

#include <utility>

namespace mpid {

Lane::Lane() : thread_([this] { serve(); }) {}

Lane::~Lane() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Lane::submit(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
}

void Lane::serve() {
  trace_.adopt_this_thread();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;  // What it captured may hold a descriptor, and closing one can block too.
    lock.lock();
  }
}

}  // namespace mpid
