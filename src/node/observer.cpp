#include "node/observer.hpp"

#include <fmt/core.h>

#include <utility>

namespace mpid {

Observer::Observer(Machine& machine, Identity identity, Seconds probe_timeout, Listener listener)
    : machine_(machine),
      identity_(std::move(identity)),
      probe_timeout_(probe_timeout),
      listener_(std::move(listener)) {}

void Observer::observe_at_start(Instant now) {
  probe_deadline_ = now + probe_timeout_;
  machine_.on_disk([this, identity = identity_, earlier = earlier_](Disk& disk) -> Machine::Completion {
    const Observation seen = observe(
        std::nullopt, [&] { return disk.probe(); }, [&] { return identity; }, earlier);
    return [this, seen](Instant /*now*/) { finish_start(seen); };
  });
}

void Observer::tick(Instant now) {
  if (now < probe_deadline_) return;
  const std::string call = machine_.current_call();
  const LocalError overdue{
      fmt::format("after {:g} s, the probe on {} {}", probe_timeout_.count(), identity_.name,
                  call.empty() ? "had not finished" : "is stuck in " + call),
      Category::kTimeout};
  finish_start(observe(
      std::nullopt, [&] { return ProbeReport{.error = overdue}; }, [&] { return identity_; }, earlier_));
}

void Observer::finish_start(Observation seen) {
  if (std::exchange(probe_deadline_, kNever) == kNever) return;
  capability_ = seen.capability;
  listener_(std::move(seen));
}

void Observer::observe_again(Workload* workload, Instant now) {
  const auto after_heartbeat = [this](const std::optional<Error>& failure) {
    awaits_heartbeat_ = false;
    if (failure) note({failure->detail, failure->category, failure->error_number});
    listener_(observe(
        capability_, nullptr, [&] { return machine_.read_processor(); }, earlier_));
  };
  if (workload == nullptr) return after_heartbeat(std::nullopt);
  awaits_heartbeat_ = true;
  workload->heartbeat(now, after_heartbeat);
}

void Observer::note(LocalError error) {
  if (!earlier_) earlier_ = std::move(error);
}

}  // namespace mpid
