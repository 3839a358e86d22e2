#include "mpi/library.hpp"

#include <mpi.h>

#include <array>
#include <sstream>

namespace mpid {

MpiLibrary mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string all = text.data();
  MpiLibrary library{.mpiexec = MPID_MPIEXEC};
#ifdef OPEN_MPI
  library.family = MpiLibrary::Family::kOpenMpi;
#endif
  // MPICH goes on for many lines, and Open MPI for many commas.
  std::istringstream words(all.substr(0, all.find_first_of(",\n")));
  for (std::string word; words >> word;) library.version += (library.version.empty() ? "" : " ") + word;
  return library;
}

}  // namespace mpid
