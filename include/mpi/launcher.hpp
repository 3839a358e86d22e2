// Which launcher started this process, as far as its environment and its ancestors tell.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/mpi_library.hpp"

namespace mpid {

/// A process that starts a job's programs.
enum class Starter : std::uint8_t {
  kUnknown,
  kMpiexec,  ///< Any MPI's launcher, or its helper on a host.
  kStep,     ///< Slurm, for the tasks of an srun.
  kScript,   ///< A batch system, for a job's one script or shell.
};

/// `name` is a process's name or, for slurmstepd, its title, such as "slurmstepd: [12.batch]".
Starter starter_named(std::string_view name);

struct Launcher {
  enum class Kind : std::uint8_t { kNone, kHydra, kOpenMpi, kSrun };

  Kind kind = Kind::kNone;
  long tasks = 1;  ///< How many processes it says that it started,
  long task = 0;   ///< and which of them this is.

  static Launcher detect();

  /// Whether it started several processes, and MPI has not joined them.
  [[nodiscard]] bool mismatches(int world_size) const { return world_size == 1 && tasks > 1; }
  /// Says so, and how to launch instead.
  [[nodiscard]] std::string mismatch_text(const MpiLibrary& library) const;
};

}  // namespace mpid
