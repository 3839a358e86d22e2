// The MPI library that the program runs on, and the launcher that belongs to it.
#pragma once

#include <cstdint>
#include <string>

namespace mpid {

struct MpiLibrary {
  /// Cray MPICH, Intel MPI and MVAPICH are of MPICH's family.
  enum class Family : std::uint8_t { kMpich, kOpenMpi };

  Family family = Family::kMpich;
  std::string version{};  ///< Such as "MPICH Version: 4.0.2".
  std::string mpiexec{};  ///< The path that the build has found. Empty if it has found none.

  /// The option with which srun starts its ranks.
  [[nodiscard]] std::string srun_option() const {
    return family == Family::kOpenMpi ? "--mpi=pmix" : "--mpi=pmi2";
  }
};

}  // namespace mpid
