#include "os/helper_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>

#include "base/wire.hpp"

namespace mpid {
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

Io<HelperProcess> start_helper(std::string_view name, const std::string& detail,
                               const std::vector<std::string>& environment, bool own_group) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return IoError{"socketpair", "", errno};
  HelperProcess helper{.socket = Descriptor(ends[0])};
  const Descriptor theirs(ends[1]);

  sigset_t all;
  // sigfillset leaves out the C library's own two signals, which posix_spawn would then set to be ignored.
  std::memset(&all, 0xff, sizeof all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  constexpr short kFreshSignals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, own_group ? kFreshSignals | POSIX_SPAWN_SETPGROUP : kFreshSignals);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Only a copy to another number clears close-on-exec in glibc 2.28. The helper has no use for our end's.
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), helper.socket.get());
  const std::vector arguments{std::string(name), std::to_string(helper.socket.get()), detail};
  const int number = posix_spawn(&helper.pid, "/proc/self/exe", &actions, &attributes,
                                 word_pointers(arguments).data(), word_pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (number != 0) return IoError{"posix_spawn", std::string(name), number};
  return helper;
}

int drop_descriptors(int socket) {
  constexpr int kSocket = 3;
  ::dup2(socket, kSocket);
  const int null = ::open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null, stream);
  for (const int each : open_descriptors(kSocket + 1)) ::close(each);
  return kSocket;
}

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

bool frame_waiting(int socket) {
  pollfd watched{socket, POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

std::vector<char*> word_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace mpid
