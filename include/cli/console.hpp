// The standard streams of the commands that are no MPI job.
#pragma once

#include <string_view>

namespace mpid {

/// Whether `descriptor` is a terminal that can take escape sequences.
bool is_terminal(int descriptor);

/// Whether text for `descriptor` may have colour: on a terminal, unless NO_COLOR is set.
bool wants_colour(int descriptor);

/// Writes to standard output. Returns `code`, or 70 after a complaint if the text could not be written.
[[nodiscard]] int answer(std::string_view text, int code);

/// One line on standard error, under the program's name.
void complain(std::string_view text);

}  // namespace mpid
