#include "mpi/version.hpp"

#include <mpi.h>

#include <array>
#include <sstream>

namespace mpid {

std::string mpi_library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string all = text.data();
  std::istringstream first_line(all.substr(0, all.find('\n')));
  std::string line;
  for (std::string word; first_line >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

}  // namespace mpid
