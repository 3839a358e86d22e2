#include "sim/noise.hpp"

namespace mpid::sim {

const Header* header_of(const Message& message) {
  if (const auto* request = std::get_if<ProofRequest>(&message)) return &request->header;
  if (const auto* reply = std::get_if<ProofReply>(&message)) return &reply->header;
  return nullptr;
}

std::string falsify(Message message, Dice& dice) {
  auto* request = std::get_if<ProofRequest>(&message);
  auto* reply = std::get_if<ProofReply>(&message);
  if ((request == nullptr && reply == nullptr) || dice.one_in(3)) {
    const std::string bytes = encode(message);
    return dice.one_in(2) ? bytes + '\0' : bytes.substr(0, dice.below(bytes.size()));
  }
  Header& header = request != nullptr ? request->header : reply->header;
  switch (dice.below(3)) {
    case 0: header.generation += dice.among<Generation>({1, 2, ~Generation{0}}); break;
    case 1: header.token.bytes.at(dice.below(32)) ^= 1U; break;
    default: header.epoch.bytes.at(dice.below(32)) ^= 1U;
  }
  if (auto* phase = reply != nullptr ? std::get_if<PhaseReply>(&reply->body) : nullptr)
    phase->results.clear();
  if (auto* result = request != nullptr ? std::get_if<GenerationResult>(&request->body) : nullptr) {
    result->cause = Error{.detail = "forged"};
  }
  return encode(message);
}

}  // namespace mpid::sim
