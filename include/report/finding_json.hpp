// A campaign's finding as a line of JSON, and back. Its schema is in config/.
#pragma once

#include "campaign/finding.hpp"

namespace mpid {

std::string finding_json(const campaign::Finding& finding, WallTime now);

/// None for a line that is torn, damaged or of a later release.
std::optional<campaign::Finding> parse_finding(std::string_view line);

}  // namespace mpid
