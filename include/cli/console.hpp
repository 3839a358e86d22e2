// Standard output and standard error, for the commands that do not run under MPI.
#pragma once

#include <string_view>

namespace mpid {

/// Whether `descriptor` is a terminal that can take escape sequences.
bool is_terminal(int descriptor);

/// Whether text for `descriptor` may have colour: on a terminal, unless NO_COLOR is set.
bool wants_colour(int descriptor);

/// Writes to standard output. Returns `code`, or prints an error and returns 70 if the write fails.
[[nodiscard]] int print_output(std::string_view text, int code);

/// Writes one line to standard error, prefixed with the program's name.
void print_error(std::string_view text);

}  // namespace mpid
