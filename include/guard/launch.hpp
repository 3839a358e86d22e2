// How guard launches its daemon, a `watch` job with a rank on each host that the command can use.
//
// Hydra, MPICH's mpiexec, starts a proxy on each host with a single srun, which reaches neither the other
// groups of a heterogeneous job nor a host outside the job. So under Slurm guard gives Hydra the hosts, and
// names this program as its srun. Called as that, the program runs `proxy_commands`. Open MPI's mpiexec
// gets the hosts too, and calls srun itself.
#pragma once

#include <functional>

#include "base/process.hpp"
#include "base/result.hpp"
#include "guard/allocation.hpp"
#include "guard/settings.hpp"
#include "job/closing.hpp"
#include "job/settings.hpp"

namespace mpid::guard {

/// The place where guard was started. What may be slow to find out is a function, called only if it matters.
struct Site {
  std::string program{};  ///< The path of this executable.
  std::string host{};
  Environment environment{};
  std::function<bool()> lacks_directory{};      ///< True only if DIR is known not to exist on this host.
  std::function<std::string()> srun_version{};  ///< What `srun --version` prints, or empty.
  /// Returns a path at which a process of this host can read the text.
  std::function<std::string(const std::string&)> as_file{};
};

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

/// The commands that together start all of Hydra's proxies: one for guard's host if that is outside the job,
/// and one srun for each group. Empty unless `arguments` are those of Hydra's call in a planned launch.
std::vector<std::vector<std::string>> proxy_commands(const std::vector<std::string>& arguments,
                                                     const Environment& environment);

}  // namespace mpid::guard
