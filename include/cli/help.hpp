// The text of --help.
#pragma once

#include <optional>
#include <string>

#include "cli/request.hpp"

namespace mpid {

/// The help of one command, or of all.
std::string help_text(std::optional<Verb> verb);

}  // namespace mpid
