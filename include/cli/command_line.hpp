// Parses the command line and the environment into a Request, as the settings table directs.
#pragma once

#include <string>
#include <vector>

#include "cli/request.hpp"

namespace mpid {

/// `words` come without the program's name, and `environment` as NAME=value. It touches no file system.
Request read_request(const std::vector<std::string>& words, const std::vector<std::string>& environment);

/// `environment` without any variable that is, or looks like, one of our settings.
std::vector<std::string> without_settings(std::vector<std::string> environment);

}  // namespace mpid
