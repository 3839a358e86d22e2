#include "cli/console.hpp"

#include <fmt/core.h>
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

/// Under Hydra a rank's output is a pipe, which a proxy and then mpiexec forward. So this looks for the
/// terminal at mpiexec, which is the rank's grandparent if both run on one host.
bool launcher_has_terminal(int descriptor) {
  if (variable_or_empty("MPI_LOCALNRANKS").empty()) return false;
  std::string field;
  std::ifstream proxy(fmt::format("/proc/{}/status", getppid()));
  while (proxy >> field && field != "PPid:") {
  }
  proxy >> field;
  std::error_code ignored;
  const auto link = [&](const std::string& entry) {
    return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", field, entry), ignored);
  };
  return link("exe").filename().string().starts_with("mpiexec") &&
         link(fmt::format("fd/{}", descriptor)).string().starts_with("/dev/pts/");
}

}  // namespace

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && variable_or_empty("TERM") != "dumb"; }

bool wants_colour(int descriptor) {
  if (!variable_or_empty("NO_COLOR").empty()) return false;
  const std::string_view forced = variable_or_empty("CLICOLOR_FORCE");
  if (!forced.empty() && forced != "0") return true;
  return is_terminal(descriptor) ||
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
