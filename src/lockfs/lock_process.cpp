#include "lockfs/lock_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>
#include <utility>

#include "os/clock.hpp"

namespace mpid {
namespace {

constexpr Seconds kLongestExit{2};
constexpr Seconds kExitPolling{100e-6};

struct Attempt {
  int open_error = 0;
  int lock_error = 0;
};

/// Inherited descriptors would keep the parent's locks held, and would keep mpiexec waiting for output.
void close_all_but(int first, int second) {
  const auto low = static_cast<unsigned>(std::min(first, second));
  const auto high = static_cast<unsigned>(std::max(first, second));
  if (low > 0) ::close_range(0, low - 1, 0);
  ::close_range(low + 1, high - 1, 0);
  ::close_range(high + 1, ~0U, 0);
}

/// The child's loop. It was forked from a process with threads, so it may make only system calls.
[[noreturn]] void serve(int socket, int folder, const char* name, LockKind kind, bool brief) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!brief) close_all_but(socket, folder);
  int file = -1;
  for (char request = 0; ::recv(socket, &request, 1, 0) == 1;) {
    if (file < 0) file = ::openat(folder, name, O_RDWR);
    const Attempt attempt =
        file < 0 ? Attempt{errno, 0} : Attempt{0, set_lock(file, kind, LockMode::kExclusive)};
    ::send(socket, &attempt, sizeof attempt, MSG_NOSIGNAL);
  }
  ::_exit(0);
}

}  // namespace

Io<std::unique_ptr<LockProcess>> LockProcess::start(const Descriptor& folder, const std::string& name,
                                                    LockKind kind, bool brief) {
  std::array<int, 2> ends{};
  const auto paired = system_action("socketpair", name, [&] {
    return ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  });
  if (!paired) return paired.error();
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  const pid_t child = ::fork();
  if (child == 0) serve(theirs.get(), folder.get(), name.c_str(), kind, brief);
  if (const int number = errno; child < 0) return IoError{"fork", name, number};
  return std::make_unique<LockProcess>(child, std::move(ours), name, kind);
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
