#include "os/supervisor.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "base/wire.hpp"
#include "os/keeper_protocol.hpp"

namespace mpid {
namespace {

/// Returns 0 or an errno. The keeper starts with every signal blocked, so that only SIGKILL can end it early.
int spawn_keeper(int socket, Isolation isolation, pid_t& pid) {
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all);
  if (isolation == Isolation::kShared) sigdelset(&all, SIGHUP);  // What `nohup` ignores stays ignored.
  posix_spawnattr_setsigdefault(&attributes, &all);
  // A group of its own, because a launcher kills a rank by its process group.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, socket);  // Clears close-on-exec.

  const std::vector arguments{std::string(keeper::kName), std::to_string(socket),
                              std::to_string(::getpgrp())};
  const std::vector environment = environment_without_mpi();
  const int number =
      posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, keeper::word_pointers(arguments).data(),
                  keeper::word_pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return number;
}

}  // namespace

Io<std::unique_ptr<Supervisor>> Supervisor::start(Isolation isolation, const std::string& scratch) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return IoError{"socketpair", "", errno};
  pid_t pid = 0;
  const int number = spawn_keeper(ends[1], isolation, pid);
  ::close(ends[1]);
  if (number != 0) {
    ::close(ends[0]);
    return IoError{"posix_spawn", std::string(keeper::kName), number};
  }
  keeper::send_frame(ends[0], wire::encode(keeper::Setup{isolation, scratch}));
  return std::unique_ptr<Supervisor>(new Supervisor(pid, ends[0]));
}

Supervisor::~Supervisor() {
  ::close(socket_);
  while (::waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Supervisor::launch(const Launch& launch) const {
  ensure(!launch.arguments.empty(), "a launch names a program");
  keeper::send_frame(socket_, wire::encode(keeper::OwnerMessage{launch}));
}

void Supervisor::stop() const {
  keeper::send_frame(socket_, wire::encode(keeper::OwnerMessage{keeper::EndTree{}}));
}

void Supervisor::signal(int number) const {
  keeper::send_frame(socket_, wire::encode(keeper::OwnerMessage{keeper::ForwardSignal{number}}));
}

std::optional<ProcessExit> Supervisor::wait(Seconds timeout) const {
  constexpr double kLongestPoll = 2e9;
  const int milliseconds = static_cast<int>(std::clamp(std::ceil(timeout.count() * 1e3), 0.0, kLongestPoll));
  pollfd watched{socket_, POLLIN, 0};
  if (::poll(&watched, 1, milliseconds) <= 0) return std::nullopt;
  return wire::decode<ProcessExit>(keeper::receive_frame(socket_)).value_or(ProcessExit{});
}

}  // namespace mpid
