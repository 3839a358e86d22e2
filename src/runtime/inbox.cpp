#include "runtime/inbox.hpp"

#include <sys/eventfd.h>

#include <utility>

namespace mpid {

Inbox::Inbox() : wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  ensure(wake_.get() >= 0, "a new process can make an eventfd");
}

void Inbox::post(RankEvent event) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) eventfd_write(wake_.get(), 1);
  waiting_.push_back(std::move(event));
}

std::vector<RankEvent> Inbox::take() {
  const std::scoped_lock lock(mutex_);
  if (eventfd_t count = 0; !waiting_.empty()) eventfd_read(wake_.get(), &count);
  return std::exchange(waiting_, {});
}

}  // namespace mpid
