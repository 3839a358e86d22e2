// How other threads hand events to the control thread, and wake it.
#pragma once

#include <mutex>

#include "job/actions.hpp"
#include "os/file.hpp"

namespace mpid {

class Inbox {
 public:
  Inbox();

  /// From any thread.
  void post(RankEvent event);
  /// All that has been posted, in order.
  std::vector<RankEvent> take();
  /// Readable while an event waits.
  [[nodiscard]] int descriptor() const { return wake_.get(); }

 private:
  Descriptor wake_;
  std::mutex mutex_;
  std::vector<RankEvent> waiting_;
};

}  // namespace mpid
