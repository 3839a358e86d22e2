#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "base/ending.hpp"
#include "report/wording.hpp"
#include "storage/file.hpp"

namespace mpid {
namespace {

std::string_view variable_or_empty(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && variable_or_empty("TERM") != "dumb"; }

bool wants_colour(int descriptor) {
  if (!variable_or_empty("NO_COLOR").empty()) return false;
  // A rank writes to its launcher's pipe and cannot see the terminal behind it, so there the user has to say.
  const std::string_view forced = variable_or_empty("CLICOLOR_FORCE");
  return is_terminal(descriptor) || !(forced.empty() || forced == "0");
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
