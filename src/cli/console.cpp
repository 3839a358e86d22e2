#include "cli/console.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/ending.hpp"
#include "os/file.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

std::string_view variable_or_empty(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

bool under_open_mpi() { return !variable_or_empty("OMPI_COMM_WORLD_SIZE").empty(); }

/// A launcher forwards a rank's output, so this looks for the terminal at mpiexec. If both run on one host,
/// that is the rank's parent under Open MPI, and its grandparent under Hydra.
bool launcher_has_terminal(int descriptor) {
  std::string launcher = std::to_string(getppid());
  if (!under_open_mpi()) {
    if (variable_or_empty("MPI_LOCALNRANKS").empty()) return false;
    std::ifstream proxy(fmt::format("/proc/{}/status", launcher));
    for (std::string field; proxy >> field && field != "PPid:";) continue;
    proxy >> launcher;
  }
  std::error_code ignored;
  const auto link = [&](const std::string& entry) {
    return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", launcher, entry), ignored);
  };
  const std::string program = link("exe").filename();
  return (program.starts_with("mpiexec") || program == "orterun" || program == "prte") &&
         link(fmt::format("fd/{}", descriptor)).string().starts_with("/dev/pts/");
}

}  // namespace

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && variable_or_empty("TERM") != "dumb"; }

bool wants_colour(int descriptor) {
  if (!variable_or_empty("NO_COLOR").empty()) return false;
  const std::string_view forced = variable_or_empty("CLICOLOR_FORCE");
  if (!forced.empty() && forced != "0") return true;
  // Open MPI gives a rank a terminal, wherever the output goes.
  return (is_terminal(descriptor) && !under_open_mpi()) ||
         (variable_or_empty("TERM") != "dumb" && launcher_has_terminal(descriptor));
}

int print_output(std::string_view text, int code) {
  const Io<Done> written = write_all(STDOUT_FILENO, "standard output", text);
  if (written) return code;
  print_error(written.error().text());
  return kExitFailure;
}

void print_error(std::string_view text) {
  spdlog::logger logger("symcc-mpid", std::make_shared<spdlog::sinks::stderr_sink_st>());
  logger.set_pattern("%n: %v");
  logger.error(printable(text));
}

}  // namespace mpid
