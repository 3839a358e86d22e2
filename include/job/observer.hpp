// Gets a master's Observation made without blocking the control thread. At start-up the probe runs on the
// disk thread, under a time limit. In a renewal the master first renews its lease.
#pragma once

#include "job/workload.hpp"
#include "proof/actions.hpp"

namespace mpid {

class Observer {
 public:
  /// `identity` is the reading by which the roles were assigned. `workload` must outlive the observer.
  Observer(Identity identity, Seconds probe_timeout, Workload& workload)
      : identity_(std::move(identity)), probe_timeout_(probe_timeout), workload_(workload) {}

  void begin(const GatherObservation& request, Now now, RankActions& out);
  /// Goes on if the lease has been renewed by now.
  void resume(Now now, RankActions& out);
  /// False for a probe that has run out of time, since an audit may have gone on to its next folder.
  [[nodiscard]] bool awaits(DiskId disk) const { return probe_deadline_ != kNever && disk == probing_; }
  void observed(const Observation& seen);
  /// The Observation to send in place of a probe that has run out of time, if it has.
  [[nodiscard]] std::optional<Observation> overdue(const std::string& current_call, Now now) const;

  [[nodiscard]] Instant next_tick() const { return probe_deadline_; }
  [[nodiscard]] bool awaits_lease() const { return awaits_lease_; }

 private:
  [[nodiscard]] std::optional<Error> earlier_error(Now now) const;

  Identity identity_;
  Seconds probe_timeout_;
  Workload& workload_;
  std::optional<Capability> capability_;
  DiskId probing_;
  Instant probe_deadline_ = kNever;
  bool awaits_lease_ = false;
};

}  // namespace mpid
