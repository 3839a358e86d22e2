#include "job/messages.hpp"

#include "base/wire.hpp"

namespace mpid {

std::string encode(const Message& message) { return wire::encode(message); }

std::optional<Message> decode_message(std::string_view bytes) { return wire::decode<Message>(bytes); }

}  // namespace mpid
