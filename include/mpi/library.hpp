// Which MPI library is loaded.
#pragma once

#include "base/mpi_library.hpp"

namespace mpid {

/// It does not initialise MPI.
MpiLibrary mpi_library();

}  // namespace mpid
