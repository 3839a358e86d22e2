// Messages that a rank must drop.
#pragma once

#include "job/messages.hpp"
#include "sim/dice.hpp"

namespace mpid::sim {

/// Null for a message that belongs to no generation.
const Header* header_of(const Message& message);

/// A malformed copy of `message`, or one for another job or generation. A forged PhaseReply says that all
/// went well, and a forged GenerationResult that it did not, so that believing either would change the
/// result.
std::string falsify(Message message, Dice& dice);

}  // namespace mpid::sim
