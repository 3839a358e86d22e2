#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "os/supervisor.hpp"

namespace mpid {

std::vector<std::string> current_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

std::vector<std::string> environment_without_mpi() {
  constexpr auto kPrefixes =
      std::to_array<std::string_view>({"PMI_", "PMIX_", "MPI_LOCAL", "MPIR_CVAR_", "HYDI_", "OMPI_"});
  std::vector<std::string> variables = current_environment();
  std::erase_if(variables, [&](const std::string& variable) {
    return std::ranges::any_of(kPrefixes,
                               [&](std::string_view prefix) { return variable.starts_with(prefix); });
  });
  return variables;
}

}  // namespace mpid
