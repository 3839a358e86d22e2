// When the root scans the seed folders.
#pragma once

#include <algorithm>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class SeedSchedule {
 public:
  explicit SeedSchedule(Seconds max_idle)
      : shortest_pause_(std::clamp(max_idle / 2, kShortestRescan, kLongestRescan)) {}

  void start(Instant now) {
    pending_ = true;
    scan_at_ = now;
  }
  void begin_scan(Instant now) {
    scan_at_ = kNever;
    scan_began_ = now;
  }
  void scanned(const SeedsFound& found, Instant now) {
    // A rescan that finds nothing is not work, or a large folder would keep the job from ever being idle.
    pending_ = !found.complete && (pending_ || !found.empty());
    const Seconds pause = kPauseFactor * (now - scan_began_);
    scan_at_ = pending_ ? now : now + (found.complete ? std::max(pause, shortest_pause_) : pause);
  }

  /// kNever during a scan, and before `start`.
  [[nodiscard]] Instant next_scan() const { return scan_at_; }
  /// The first scan, or one that has found a seed, is not at its end.
  [[nodiscard]] bool pending() const { return pending_; }

 private:
  static constexpr Seconds kShortestRescan{0.1};
  static constexpr Seconds kLongestRescan{5};
  /// However large the folders, rescanning them takes no more than one part in this many of the time.
  static constexpr int kPauseFactor = 20;

  Seconds shortest_pause_;
  Instant scan_at_ = kNever;
  Instant scan_began_{};
  bool pending_ = false;
};

}  // namespace mpid::campaign
