#include "os/keeper_protocol.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

#include "base/wire.hpp"

namespace mpid::keeper {
namespace {

std::string receive_exactly(int socket, std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t count = ::recv(socket, &bytes[filled], size - filled, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return {};
    filled += static_cast<std::size_t>(count);
  }
  return bytes;
}

}  // namespace

void send_frame(int socket, const std::string& payload) {
  const std::string frame = wire::encode(payload);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return;
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string receive_frame(int socket) {
  const auto size = wire::decode<std::uint32_t>(receive_exactly(socket, sizeof(std::uint32_t)));
  return receive_exactly(socket, size.value_or(0));
}

std::vector<char*> word_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace mpid::keeper
