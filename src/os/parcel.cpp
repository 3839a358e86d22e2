#include "os/parcel.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace mpid {
namespace {

struct Envelope {
  explicit Envelope(std::string& content) : bytes{content.data(), content.size()} {}
  Envelope(const Envelope&) = delete;

  iovec bytes;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{nullptr, 0, &bytes, 1, control.data(), control.size(), 0};
};

}  // namespace

Io<Done> send_parcel(const Descriptor& socket, std::string_view bytes, int file) {
  std::string copy(bytes);
  Envelope envelope(copy);
  cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof file);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  return system_action("sendmsg", socket.name(),
                       [&] { return ::sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL); });
}

std::optional<Parcel> receive_parcel(int socket, std::size_t most) {
  std::string bytes(most, '\0');
  Envelope envelope(bytes);
  const auto size =
      system_call("recvmsg", "", [&] { return ::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC); });
  const cmsghdr* const rights = size && *size > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr;
  if (rights == nullptr) return std::nullopt;
  int file = -1;
  std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  bytes.resize(static_cast<std::size_t>(*size));
  return Parcel{std::move(bytes), Descriptor(file)};
}

}  // namespace mpid
