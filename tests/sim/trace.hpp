// Messages in words, for the trace of a simulation.
#pragma once

#include <string>

#include "proof/messages.hpp"

namespace mpid::sim {

std::string describe(const Message& message);

}  // namespace mpid::sim
