#include "node/outlet.hpp"

#include <fmt/core.h>

#include <utility>

namespace mpid {

using std::chrono::steady_clock;

void Outlet::submit(std::function<Io<Done>()> write) {
  const std::scoped_lock lock(mutex_);
  waiting_since_.emplace_back(steady_clock::now());
  lane_.submit([this, write = std::move(write)] {
    // Only this thread changes the failure, so it may read it unlocked.
    const Io<Done> written = failure_ ? *failure_ : write();
    const std::scoped_lock relock(mutex_);
    if (!written) failure_ = written.error();
    waiting_since_.pop_front();
    changed_.notify_all();
  });
}

void Outlet::forgive(Seconds suspension) {
  const std::scoped_lock lock(mutex_);
  for (Instant& since : waiting_since_) since += suspension;
}

std::optional<Error> Outlet::trouble(Seconds patience) const {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    return Error{
        .category = Category::kIoError, .error_number = failure_->number, .detail = failure_->text()};
  }
  if (waiting_since_.empty() || steady_clock::now() < waiting_since_.front() + patience) return std::nullopt;
  return Error{
      .category = Category::kTimeout,
      .detail = fmt::format("after {:g} s, rank 0 is stuck in {}", patience.count(), lane_.current_call())};
}

std::optional<Error> Outlet::flush(Seconds patience) {
  {
    std::unique_lock lock(mutex_);
    while (!waiting_since_.empty() && steady_clock::now() < waiting_since_.front() + patience) {
      changed_.wait_for(lock, waiting_since_.front() + patience - steady_clock::now());
    }
  }
  return trouble(patience);
}

std::size_t Outlet::backlog() const {
  const std::scoped_lock lock(mutex_);
  return waiting_since_.size();
}

}  // namespace mpid
