// What must hold for any bytes that arrive as a message. The fuzzer and a seeded test share it.
#pragma once

#include <string_view>

#include "job/messages.hpp"

namespace mpid {

/// Bytes are either refused, or the one encoding of the message that they yield.
inline bool message_is_read_faithfully(std::string_view bytes) {
  const std::optional<Message> message = decode_message(bytes);
  return !message || encode(*message) == bytes;
}

}  // namespace mpid
