// What must hold in every history, whatever the scenario.
#pragma once

#include <string>
#include <vector>

#include "sim/world.hpp"

namespace mpid::sim {

/// A sentence for each promise that was broken.
std::vector<std::string> violations(const Scenario& scenario, const History& history);

}  // namespace mpid::sim
