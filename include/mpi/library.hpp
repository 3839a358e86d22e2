// Which MPI library this program runs with.
#pragma once

#include <string>

namespace mpid {

/// One line, such as "MPICH Version: 4.0.2". It does not initialise MPI.
std::string mpi_library_version();

}  // namespace mpid
