// Asks the launcher to end the job without going through MPI, for a thread that may not call MPI.
#pragma once

#include "base/time.hpp"
#include "os/file.hpp"

namespace mpid {

/// Hydra and `srun --mpi=pmi2` give each rank a socket, named by PMI_FD, on which MPICH sends them lines of
/// text. This holds a copy of it, which MPI_Finalize does not close.
class LauncherLink {
 public:
  LauncherLink();

  /// Sends what MPI_Abort would send. Returns false if there is no such socket. From any thread.
  [[nodiscard]] bool request_abort(int exit_code) const;
  /// Leaves a process behind that sends it after `delay`, if the launcher still listens then.
  void request_abort_later(int exit_code, Seconds delay) const;

 private:
  Descriptor socket_;
};

}  // namespace mpid
