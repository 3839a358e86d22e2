// Gets a master's observation made without blocking the control thread: at start-up on the disk thread, under
// a time limit, and in a renewal after the workload's heartbeat.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "node/machine.hpp"
#include "node/workload.hpp"
#include "proof/observation.hpp"

namespace mpid {

class Observer {
 public:
  using Listener = std::function<void(Observation)>;

  /// `identity` is the reading by which roles were dealt.
  Observer(Machine& machine, Identity identity, Seconds probe_timeout, Listener listener);

  void observe_at_start(Instant now);
  /// `workload` is null if there is none.
  void observe_again(Workload* workload, Instant now);
  /// The next observation fails with this.
  void note(LocalError error);
  void tick(Instant now);
  void forgive(Seconds suspension) { probe_deadline_ += suspension; }

  [[nodiscard]] Instant next_tick() const { return probe_deadline_; }
  [[nodiscard]] bool awaits_heartbeat() const { return awaits_heartbeat_; }

 private:
  void finish_start(Observation seen);

  Machine& machine_;
  Identity identity_;
  Seconds probe_timeout_;
  Listener listener_;
  std::optional<Capability> capability_;
  std::optional<LocalError> earlier_;
  Instant probe_deadline_ = kNever;
  bool awaits_heartbeat_ = false;
};

}  // namespace mpid
