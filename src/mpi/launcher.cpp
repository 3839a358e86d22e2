#include "mpi/launcher.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace mpid {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

}  // namespace

// The order matters: either mpiexec may start its ranks through srun. A batch shell has SLURM_NTASKS and
// SLURM_PROCID too, so only the variables of a step count.
Launcher Launcher::detect() {
  if (is_set("MPI_LOCALNRANKS")) return {Kind::kHydra, number_in("PMI_SIZE"), number_in("PMI_RANK")};
  if (is_set("OMPI_COMM_WORLD_SIZE")) {
    return {Kind::kOpenMpi, number_in("OMPI_COMM_WORLD_SIZE"), number_in("OMPI_COMM_WORLD_RANK")};
  }
  if (is_set("SLURM_STEP_ID"))
    return {Kind::kSrun, number_in("SLURM_STEP_NUM_TASKS"), number_in("SLURM_PROCID")};
  return {};
}

std::optional<std::string> Launcher::mismatch(int world_size) const {
  if (world_size > 1 || tasks <= 1) return std::nullopt;
  const char* const launcher = kind == Kind::kSrun      ? "srun"
                               : kind == Kind::kOpenMpi ? "Open MPI's mpiexec"
                                                        : "the launcher";
  return fmt::format(
      "{} started {} processes, but each is alone in its MPI world: launch with MPICH's mpiexec "
      "(mpiexec.mpich) or with `srun --mpi=pmi2`",
      launcher, tasks);
}

}  // namespace mpid
