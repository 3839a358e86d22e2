// How AFL++ talks to the fork server in a program that it has instrumented.
//
// The server reads one descriptor and writes another, in native 32-bit words. After its greeting, each word
// that it reads makes it fork a child. It answers with the child's id, and later with its wait status. In
// persistent mode the child stops itself instead of ending, and the next word continues it.
#pragma once

#include <optional>

#include "base/process.hpp"
#include "base/result.hpp"

namespace mpid::campaign::afl {

inline constexpr int kOrdersDescriptor = 198;
inline constexpr int kAnswersDescriptor = 199;
inline constexpr std::size_t kWordBytes = 4;

/// Asks for a run. In the older handshake it also declines a dictionary, and input by shared memory.
inline constexpr std::uint32_t kRunOrder = 0;

struct Greeting {
  std::optional<std::uint32_t> reply{};  ///< What the server awaits after its first word, from AFL++ 4.20 on.
  std::size_t length = 0;                ///< In bytes. 0 while it is incomplete.
  std::uint32_t map_size = 0;
};

/// `bytes` is all that the server has said. A failure says what is wrong with the program.
Result<Greeting, std::string> read_greeting(std::string_view bytes);

struct ChildEnd {
  ProcessExit exit;
  bool paused = false;  ///< It has only stopped. `exit` is then a clean one.
};

/// None until `bytes` holds both answers to an order.
std::optional<ChildEnd> read_child_end(std::string_view bytes);

/// Whether the bytes of a program show that it starts its server itself, after its set-up.
bool defers_start(std::string_view program, std::size_t arguments);

/// `inherited`, with what makes a program serve and fill the shared memory `map_id`.
std::vector<std::string> server_environment(std::vector<std::string> inherited, int map_id,
                                            bool deferred = false);

}  // namespace mpid::campaign::afl
