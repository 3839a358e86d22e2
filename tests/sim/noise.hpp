// Messages that a rank must drop.
#pragma once

#include <string>

#include "proof/messages.hpp"
#include "sim/scenario.hpp"

namespace mpid::sim {

/// Null for a message that belongs to no generation.
const Heading* heading_of(const Message& message);

/// A malformed copy of `message`, or one for another job or generation. A forged copy of findings says that
/// all went well, and a forged ruling that it did not, so that believing either would change the result.
std::string falsify(Message message, Dice& dice);

}  // namespace mpid::sim
