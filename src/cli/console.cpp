#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/ending.hpp"
#include "report/wording.hpp"
#include "storage/file.hpp"

namespace mpid {
namespace {

std::string_view variable_or_empty(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

/// A rank writes to a pipe, which Hydra's proxy and then mpiexec, its grandparent on this host, pass on.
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

int answer(std::string_view text, int code) {
  const Io<Done> written = write_all(STDOUT_FILENO, "standard output", text);
  if (written) return code;
  complain(written.error().text());
  return kExitFailure;
}

void complain(std::string_view text) {
  static_cast<void>(
      write_all(STDERR_FILENO, "standard error", fmt::format("symcc-mpid: {}\n", printable(text))));
}

}  // namespace mpid
