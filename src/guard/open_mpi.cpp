#include "guard/open_mpi.hpp"

#include <fmt/ranges.h>

namespace mpid::guard {

// The daemon needs no core of its own, and may run as whoever may run guard.
Words OpenMpi::standing_options() const {
  return {"--bind-to", "none", "--oversubscribe", "--allow-run-as-root"};
}

void OpenMpi::adapt(Launch& launch) const {
  // In a job that one of its ranks has submitted, it would take itself for a rank.
  if (!value_of(launch.environment, "OMPI_COMM_WORLD_SIZE").empty())
    drop_variables(launch.environment, {"OMPI_", "PMIX_"});
  set_variable(launch.environment, "OMPI_MCA_orte_execute_quiet", "1");  // The daemon explains a failure.
  // It kills its ranks soon after TERM or INT. It passes USR2 on, and so does srun.
  launch.signals.blocked = signal_bit(SIGTERM) | signal_bit(SIGINT);
  launch.stop_signal = SIGUSR2;
}

// If it read the job itself, it would refuse a host outside it, and a build without Slurm would cover only
// this one. It then no longer tells srun where to go.
Result<std::size_t, std::string> OpenMpi::cover(const Allocation& allocation, const Site& site,
                                                Launch& launch) const {
  if (allocation.groups.size() > 1) {
    return fmt::format(
        "Open MPI's mpiexec reaches only the first group of a heterogeneous job: use "
        "--launcher 'srun --mpi=pmix --het-group=0-{}'",
        allocation.groups.size() - 1);
  }
  const Words hosts = site.hosts_to_cover(allocation);
  Words& words = launch.arguments;
  words.insert(words.end(), {"--mca", "ras", "^slurm", "--hostfile", site.host_file(hosts)});
  Words others = hosts;
  std::erase_if(others, [&](const std::string& host) { return site.is_in(Allocation{{{host}}}); });
  if (!others.empty()) {
    words.insert(words.end(), {"--mca", "plm_slurm_args",
                               fmt::format("--nodelist={} {}", fmt::join(others, ","),
                                           value_of(site.environment, "OMPI_MCA_plm_slurm_args"))});
  }
  prepare_for_srun(launch.environment, /*heterogeneous=*/false);
  return hosts.size();
}

std::string OpenMpi::host_file_advice(std::string_view command) const {
  return fmt::format("run `{}`, and use --launcher 'mpiexec --hostfile hosts --map-by ppr:1:node'", command);
}

}  // namespace mpid::guard
