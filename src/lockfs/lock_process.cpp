#include "lockfs/lock_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "lockfs/fork_server.hpp"
#include "os/clock.hpp"
#include "os/parcel.hpp"

namespace mpid {
namespace {

constexpr Seconds kLongestExit{2};
constexpr Seconds kExitPolling{100e-6};

struct Attempt {
  int open_error = 0;
  int lock_error = 0;
};

/// The child's loop. It first gets the folder, with one byte for the kind of lock and then the file's name.
void try_on_request(int socket) {
  const std::optional<Parcel> target = receive_parcel(socket);
  if (!target) return;
  const auto kind = static_cast<LockKind>(target->bytes.front());
  int file = -1;
  for (char request = 0; ::recv(socket, &request, 1, 0) == 1;) {
    if (file < 0) file = ::openat(target->file.get(), &target->bytes[1], O_RDWR);
    const Attempt attempt =
        file < 0 ? Attempt{errno, 0} : Attempt{0, set_lock(file, kind, LockMode::kExclusive)};
    ::send(socket, &attempt, sizeof attempt, MSG_NOSIGNAL);
  }
}

}  // namespace

Io<std::unique_ptr<LockProcess>> LockProcess::start(const Descriptor& folder, const std::string& name,
                                                    LockKind kind) {
  auto child = fork_server::spawn(try_on_request, fork_server::Reaper::kCaller, name);
  if (!child) return child.error();
  auto process = std::make_unique<LockProcess>(child->pid, std::move(child->socket), name, kind);
  const Io<Done> told = send_parcel(process->socket_, static_cast<char>(kind) + name, folder.get());
  if (!told) return told.error();
  return process;
}

LockProcess::LockProcess(pid_t child, Descriptor socket, std::string name, LockKind kind)
    : child_(child), socket_(std::move(socket)), name_(std::move(name)), kind_(kind) {}

LockProcess::~LockProcess() {
  ::kill(child_, SIGKILL);
  for (const Deadline deadline(kLongestExit); ::waitpid(child_, nullptr, WNOHANG) == 0 && !deadline.passed();)
    std::this_thread::sleep_for(kExitPolling);
}

Io<int> LockProcess::try_lock() {
  const std::string call = fmt::format("a second process's open and {} lock", name(kind_));
  const auto asked = system_action(call, name_, [&] { return ::send(socket_.get(), "?", 1, MSG_NOSIGNAL); });
  if (!asked) return asked.error();
  Attempt attempt;
  const auto size =
      system_call(call, name_, [&] { return ::recv(socket_.get(), &attempt, sizeof attempt, 0); });
  if (!size) return size.error();
  if (*size != sizeof attempt) return IoError{call, name_, ECHILD};
  if (attempt.open_error != 0) return IoError{"a second process's open", name_, attempt.open_error};
  return attempt.lock_error;
}

}  // namespace mpid
