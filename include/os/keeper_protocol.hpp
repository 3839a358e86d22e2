// What a supervisor and its keeper say to each other, over a stream socket.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "os/supervisor.hpp"

namespace mpid::keeper {

/// The keeper's argv[0], and its name in `ps`.
inline constexpr std::string_view kName = "symcc-keeper";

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

/// Sending to a peer that is gone does nothing: the next receive reports it.
void send_frame(int socket, const std::string& payload);
/// Blocks for a whole frame. Returns an empty one, which fails to decode, once the peer is gone.
std::string receive_frame(int socket);

/// The null-terminated array that exec takes. It points into `words`.
std::vector<char*> word_pointers(const std::vector<std::string>& words);

}  // namespace mpid::keeper
