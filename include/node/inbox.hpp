// How other threads hand results to the control thread, and wake it.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "base/time.hpp"
#include "storage/file.hpp"

namespace mpid {

class Inbox {
 public:
  using Delivery = std::function<void(Instant now)>;

  Inbox();

  /// From any thread. Deliveries run on the control thread, in the order in which they were posted.
  void post(Delivery delivery);

  /// Runs what has been posted, and says whether there was anything.
  bool deliver(Instant now);
  /// Readable while something waits.
  [[nodiscard]] int descriptor() const { return wake_.get(); }

 private:
  Descriptor wake_;
  std::mutex mutex_;
  std::vector<Delivery> waiting_;
};

}  // namespace mpid
