// The small jobs whose traces in tests/traces teach the protocol.
#pragma once

#include <map>
#include <string>

#include "sim/job.hpp"

namespace mpid::sim {

/// By the name of the trace's file, without its ending.
const std::map<std::string, Scenario>& examples();

/// Runs an example. Its trace begins with a line on the scenario.
Simulation simulate_example(const std::string& name);

}  // namespace mpid::sim
