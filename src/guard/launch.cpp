#include "guard/launch.hpp"

namespace mpid::guard {

std::vector<std::string> launcher_words(const Settings& settings, const GuardSettings& guard) {
  if (!guard.launcher.empty()) return guard.launcher;
  if (settings.rehearse > 0) return {MPID_MPIEXEC, "-n", std::to_string(settings.rehearse)};
  // Hydra takes the hosts from the batch system, or from HYDRA_HOST_FILE.
  return {MPID_MPIEXEC, "-ppn", "1"};
}

Launch daemon_launch(const Settings& settings, const GuardSettings& guard, const std::string& program,
                     std::vector<std::string> environment) {
  std::vector<std::string> words = launcher_words(settings, guard);
  words.insert(words.end(), {program, "watch"});
  words.insert(words.end(), guard.daemon_flags.begin(), guard.daemon_flags.end());
  // DIR does not come last, where a CR at its end would be taken for the end of a line.
  words.insert(words.end(), {settings.directory, "--"});
  // The application's layout is not the daemon's, and srun would warn of the difference.
  std::erase_if(environment, [](const std::string& entry) {
    return entry.starts_with("SLURM_NTASKS_PER_NODE=") || entry.starts_with("SLURM_OVERLAP=");
  });
  // Without it, Slurm makes the command's step wait for the resources of the daemon's, in silence.
  environment.emplace_back("SLURM_OVERLAP=1");
  return {.arguments = words,
          .environment = std::move(environment),
          .stop_signal = SIGTERM,
          .grace = daemon_grace(settings),
          .own_session = true};
}

}  // namespace mpid::guard
