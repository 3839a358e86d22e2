#include "node/inbox.hpp"

#include <sys/eventfd.h>

#include <utility>

#include "base/ensure.hpp"

namespace mpid {

Inbox::Inbox() : wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  ensure(wake_.get() >= 0, "a new process can make an eventfd");
}

void Inbox::post(Delivery delivery) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) eventfd_write(wake_.get(), 1);
  waiting_.push_back(std::move(delivery));
}

bool Inbox::deliver(Instant now) {
  std::vector<Delivery> deliveries;
  {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty()) return false;
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
    deliveries.swap(waiting_);
  }
  for (const Delivery& delivery : deliveries) delivery(now);
  return true;
}

}  // namespace mpid
