// Lets one thread see which file-system call another is in, so that a timeout can name the call that hangs.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

namespace mpid {

class CallTrace {
 public:
  /// From now on the calling thread's TracedCalls are recorded in this trace.
  void attach_this_thread();
  [[nodiscard]] std::string current() const;

 private:
  friend class TracedCall;

  mutable std::mutex mutex_;
  std::string_view call_;
  std::string_view subject_;
};

/// While it exists, the calling thread's trace shows `call` on `subject`. Both strings must outlive it.
class TracedCall {
 public:
  TracedCall(std::string_view call, std::string_view subject);
  ~TracedCall();
  TracedCall(const TracedCall&) = delete;
  TracedCall& operator=(const TracedCall&) = delete;

 private:
  void swap_with_trace();

  std::string_view call_;
  std::string_view subject_;
};

}  // namespace mpid
