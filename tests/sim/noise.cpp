#include "sim/noise.hpp"

#include <utility>

namespace mpid::sim {
namespace {

template <typename AnyMessage>
auto* find_heading(AnyMessage& message) {
  using Pointer = std::conditional_t<std::is_const_v<AnyMessage>, const Heading*, Heading*>;
  return std::visit(
      [](auto& body) -> Pointer {
        if constexpr (requires { body.heading; }) return &body.heading;
        return nullptr;
      },
      message);
}

}  // namespace

const Heading* heading_of(const Message& message) { return find_heading(message); }

std::string falsify(Message message, Dice& dice) {
  Heading* heading = find_heading(message);
  if (heading == nullptr || dice.one_in(3)) {
    const std::string bytes = encode(message);
    return dice.one_in(2) ? bytes + '\0' : bytes.substr(0, dice.below(bytes.size()));
  }
  switch (dice.below(3)) {
    case 0: heading->generation += dice.among<Generation>({1, 2, ~Generation{0}}); break;
    case 1: heading->token.bytes.at(dice.below(32)) ^= 1U; break;
    default: heading->epoch.bytes.at(dice.below(32)) ^= 1U;
  }
  if (auto* findings = std::get_if<Findings>(&message)) findings->findings.clear();
  if (auto* ruling = std::get_if<Ruling>(&message)) ruling->cause = Error{.detail = "forged"};
  return encode(message);
}

}  // namespace mpid::sim
