#include <fmt/format.h>

#include "base/ending.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace mpid {

int show_schedule(const Request& request) {
  const Settings& settings = request.settings;
  const RenewalPolicy policy{settings.epoch, settings.interval, settings.jitter};
  const Generation generations = settings.max_generations.value_or(12);
  const Cohort& cohort = request.cohort;
  if (policy.interval == Seconds::zero() || generations == 0) {
    print_error(fmt::format("there is no later proof to show, since {} is 0",
                            generations == 0 ? "--generations" : "--interval"));
    return kExitUsage;
  }
  const Generation most =
      cohort.jobs == 0 ? 100'000 : std::min<Generation>(100'000, 12'000'000 / cohort.jobs);
  if (generations > most) {
    print_error(fmt::format("--generations is '{}', but must be 1..{} for this schedule", generations, most));
    return kExitUsage;
  }
  if (cohort.jobs == 0)
    return print_output((request.json ? plan_json : plan_text)(policy, generations), kExitOk);
  return print_output((request.json ? cohort_json : cohort_text)(cohort, policy, generations), kExitOk);
}

}  // namespace mpid
