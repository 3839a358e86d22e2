#include "guard/signal_relay.hpp"

#include "base/process.hpp"

namespace mpid::guard {
namespace {

/// A batch system signals a job's processes one after another, and a witness may have to wait for a core.
constexpr Seconds kWaitForWitnesses{0.2};

}  // namespace

void SignalRelay::caught(SignalCaught signal, Instant now) {
  if (signal.reach != Reach::kGuard) return witnessed_.push_back({signal, now + 3 * kWaitForWitnesses});
  // As in the kernel. Otherwise guard could stop after the CONT that was meant to wake it.
  if (signal.number == SIGCONT)
    std::erase_if(own_, [](const Held& held) { return stops_a_job(held.signal.number); });
  own_.push_back({signal, now + kWaitForWitnesses});
}

bool SignalRelay::take_witnessed(int number, Reach reach) {
  const auto found = std::ranges::find_if(witnessed_, [&](const Held& held) {
    return held.signal.number == number && held.signal.reach == reach;
  });
  if (found == witnessed_.end()) return false;
  witnessed_.erase(found);
  return true;
}

std::vector<SignalCaught> SignalRelay::take_due(Instant now) {
  std::vector<SignalCaught> due;
  for (; now >= next_tick(); own_.pop_front()) {
    std::erase_if(witnessed_, [&](const Held& held) { return held.until < own_.front().until; });
    const int number = own_.front().signal.number;
    const bool group = take_witnessed(number, Reach::kGroup);
    const bool beyond = take_witnessed(number, Reach::kJob);
    due.push_back({number, !group ? Reach::kGuard : beyond ? Reach::kJob : Reach::kGroup});
  }
  if (own_.empty()) std::erase_if(witnessed_, [&](const Held& held) { return held.until < now; });
  return due;
}

}  // namespace mpid::guard
