#include "job/observer.hpp"

#include <fmt/format.h>

namespace mpid {

void Observer::begin(const GatherObservation& request, Now now, RankActions& out) {
  if (request.probe_on) {
    probing_ = *request.probe_on;
    probe_deadline_ = now.running + probe_timeout_;
    out.emplace_back(ObserveAtStart{probing_, identity_, earlier_error(now)});
  } else {
    workload_.renew_lease(now, out);
    awaits_lease_ = true;
  }
}

void Observer::resume(Now now, RankActions& out) {
  if (!awaits_lease_ || workload_.renewing_lease()) return;
  awaits_lease_ = false;
  out.emplace_back(ObserveAgain{capability_, earlier_error(now)});
}

void Observer::observed(const Observation& seen) {
  probe_deadline_ = kNever;
  capability_ = seen.capability;
}

std::optional<Observation> Observer::overdue(const std::string& current_call, Now now) const {
  if (now.running < probe_deadline_) return std::nullopt;
  const Error timeout =
      local_error(fmt::format("after {:g} s, the probe on {} {}", probe_timeout_.count(), identity_.name,
                              current_call.empty() ? "had not finished" : "is stuck in " + current_call),
                  Category::kTimeout);
  return observe(
      std::nullopt, [&] { return ProbeReport{.error = timeout}; }, [&] { return identity_; },
      earlier_error(now));
}

std::optional<Error> Observer::earlier_error(Now now) const {
  const std::optional<Error> of_clock = clock_failure(now);
  return of_clock ? of_clock : workload_.failure();
}

}  // namespace mpid
