// How guard launches its daemon, a `watch` job with a rank on each host that the command can use.
#pragma once

#include "base/process.hpp"
#include "base/result.hpp"
#include "guard/settings.hpp"
#include "guard/site.hpp"
#include "job/closing.hpp"
#include "job/settings.hpp"

namespace mpid::guard {

struct DaemonPlan {
  Launch launch{};
  std::vector<std::string> warnings{};
  std::size_t hosts = 0;  ///< For GuardSettings::planned_hosts.
};

/// Without what `plan_daemon` adds for a Slurm job.
std::vector<std::string> launcher_words(const Settings& settings, const GuardSettings& guard);

/// What the daemon may take to exit: the time to close, the grace time of its workers, and a little more.
inline Seconds daemon_grace(const Settings& settings) {
  return time_to_end_command(settings) + time_for_closing_proof(settings) + settings.shutdown_grace +
         Seconds{5};
}

Result<DaemonPlan> plan_daemon(const Settings& settings, const GuardSettings& guard, const Site& site);

}  // namespace mpid::guard
