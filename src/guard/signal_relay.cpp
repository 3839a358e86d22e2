#include "guard/signal_relay.hpp"

#include "base/process.hpp"

namespace mpid::guard {
namespace {

/// A batch system signals a job's processes one after another, and one that reports may have to wait for a
/// core.
constexpr Seconds kWaitForReports{0.2};

}  // namespace

void SignalRelay::caught(SignalCaught signal, Instant now) {
  if (signal.reach != Reach::kGuard) return seen_.push_back({signal, now + 3 * kWaitForReports});
  // As in the kernel. Otherwise guard could stop after the CONT that was meant to wake it.
  if (signal.number == SIGCONT)
    std::erase_if(own_, [](const Held& held) { return stops_a_job(held.signal.number); });
  own_.push_back({signal, now + kWaitForReports});
}

std::deque<SignalRelay::Held>::iterator SignalRelay::find_seen(int number, Reach reach) {
  return std::ranges::find_if(
      seen_, [&](const Held& held) { return held.signal.number == number && held.signal.reach == reach; });
}

std::vector<SignalCaught> SignalRelay::take_due(Instant now) {
  std::vector<SignalCaught> due;
  for (; now >= next_tick(); own_.pop_front()) {
    std::erase_if(seen_, [&](const Held& held) { return held.until < own_.front().until; });
    const int number = own_.front().signal.number;
    // A wrapper that passes signals on repeats one that has gone to the whole job, so the reports of it stay.
    const bool whole_job = find_seen(number, Reach::kJob) != seen_.end();
    const auto group = find_seen(number, Reach::kGroup);
    due.push_back({number, group == seen_.end() ? Reach::kGuard : whole_job ? Reach::kJob : Reach::kGroup});
    if (due.back().reach == Reach::kGroup) seen_.erase(group);
  }
  if (own_.empty()) std::erase_if(seen_, [&](const Held& held) { return held.until < now; });
  return due;
}

}  // namespace mpid::guard
