// What a supervisor and its keeper say to each other.
#pragma once

#include <variant>

#include "os/supervisor.hpp"

namespace mpid::keeper {

struct Setup {
  Isolation isolation = Isolation::kShared;
  std::string scratch{};

  auto fields() { return std::tie(isolation, scratch); }
};
struct EndTree {};
struct ForwardSignal {
  int number = 0;

  auto fields() { return std::tie(number); }
};

/// The owner sends one Setup, and then any number of these.
using OwnerMessage = std::variant<Launch, EndTree, ForwardSignal>;

}  // namespace mpid::keeper
