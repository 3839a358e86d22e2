// Passes on the signals that guard gets, unless the command has got them by itself.
//
// A signal does not say whether it was sent to one process, to a process group or to a whole job. So guard
// hears from two processes: the command's keeper, which is in its group, and its warden, which is not.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/time.hpp"

namespace mpid::guard {

/// How far a signal has reached.
enum class Reach : std::uint8_t { kGuard, kGroup, kJob };

struct SignalCaught {
  int number = 0;
  Reach reach = Reach::kGuard;  ///< As an event: kGroup if the keeper has got it, and kJob if the warden has.
};

class SignalRelay {
 public:
  void caught(SignalCaught signal, Instant now);
  /// Guard's signals that those two have had time to report, in order.
  std::vector<SignalCaught> take_due(Instant now);
  [[nodiscard]] Instant next_tick() const { return own_.empty() ? kNever : own_.front().until; }

 private:
  struct Held {
    SignalCaught signal;
    Instant until;
  };

  std::deque<Held>::iterator find_seen(int number, Reach reach);

  std::deque<Held> own_;
  std::deque<Held> seen_;
};

}  // namespace mpid::guard
