#include "mpi/launcher_link.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace mpid {
namespace {

std::string abort_request(int exit_code) { return fmt::format("cmd=abort exitcode={}", exit_code); }

}  // namespace

LauncherLink::LauncherLink() {
  if (const char* number = std::getenv("PMI_FD"))
    socket_ = Descriptor(::fcntl(static_cast<int>(std::strtol(number, nullptr, 10)), F_DUPFD_CLOEXEC, 0));
}

bool LauncherLink::request_abort(int exit_code) const {
  const std::string line = abort_request(exit_code) + '\n';
  return ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT) == std::ssize(line);
}

void LauncherLink::request_abort_later(int exit_code, Seconds delay) const {
  if (socket_.get() < 0) return;
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, socket_.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  for (const int each : open_descriptors(STDERR_FILENO + 1))
    ::posix_spawn_file_actions_addclose(&files, each);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  std::string script = fmt::format("sleep {:.0f}; echo {}", delay.count(), abort_request(exit_code));
  const std::array<char*, 4> words{shell.data(), flag.data(), script.data(), nullptr};
  const std::array<char*, 1> no_environment{nullptr};
  ::posix_spawn(nullptr, shell.c_str(), &files, nullptr, words.data(), no_environment.data());
  ::posix_spawn_file_actions_destroy(&files);
}

}  // namespace mpid
