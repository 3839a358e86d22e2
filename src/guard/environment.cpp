#include "guard/environment.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mpid::guard {
namespace {

bool is_about_groups(std::string_view entry) {
  const std::string_view name = entry.substr(0, entry.find('='));
  return name.starts_with("SLURM_") &&
         (name.find("_HET_") != std::string_view::npos || name.find("_PACK_") != std::string_view::npos);
}

}  // namespace

std::string_view value_of(const Environment& environment, std::string_view name) {
  const std::string prefix = fmt::format("{}=", name);
  for (const std::string_view entry : environment) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return {};
}

void set_variable(Environment& environment, std::string_view name, std::string_view value) {
  const std::string prefix = fmt::format("{}=", name);
  drop_variables(environment, {prefix});
  environment.push_back(prefix + std::string(value));
}

void drop_variables(Environment& environment, std::initializer_list<std::string_view> prefixes) {
  std::erase_if(environment, [&](const std::string& entry) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return entry.starts_with(prefix); });
  });
}

void drop_stale_variables(Environment& environment) {
  drop_variables(environment, {"PMI_FD=", "PMI_PORT=", "PMI_ID=", "PMI_RANK=", "PMI_SIZE=", "PMI_JOBID=",
                               "MPI_LOCAL", "HYDI_", "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=", "OMPI_COMM_WORLD_",
                               "SLURM_STEP_", "SLURM_STEPID=", "SLURM_PTY_"});
}

void prepare_for_srun(Environment& environment, bool heterogeneous) {
  drop_variables(environment,
                 {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_CPUS_PER_", "SRUN_CPUS_PER_", "SLURM_CPU_BIND",
                  "SLURM_MEM_", "SLURM_GPU", "SLURM_GRES", "SLURM_TRES_", "SLURM_DISTRIBUTION",
                  "SLURM_HOSTFILE=", "SLURM_ARBITRARY_NODELIST=", "SLURM_EXCLUSIVE=", "SLURM_STDOUTMODE=",
                  "SLURM_STDERRMODE=", "SRUN_OUTPUT=", "SRUN_ERROR="});
  // srun fails in a plain job that has inherited the groups of another.
  if (!heterogeneous) std::erase_if(environment, is_about_groups);
}

}  // namespace mpid::guard
