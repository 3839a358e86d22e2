#include "lockfs/fork_server.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "os/parcel.hpp"

namespace mpid::fork_server {
namespace {

/// The server is a copy of the rank, so a function has the same address in both.
struct Order {
  ChildMain main = nullptr;
  Reaper reaper = Reaper::kCaller;
};

struct Answer {
  pid_t child = 0;
  int error_number = 0;
};

Io<std::pair<Descriptor, Descriptor>> connected_sockets(const std::string& subject) {
  std::array<int, 2> ends{};
  const auto paired = system_action("socketpair", subject, [&] {
    return ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  });
  if (!paired) return paired.error();
  return std::pair(Descriptor(ends[0], subject), Descriptor(ends[1], subject));
}

/// An inherited standard output would keep mpiexec waiting.
void close_all_but(int kept) {
  for (const int each : open_descriptors(0)) {
    if (each != kept) ::close(each);
  }
}

struct ChildStart {
  ChildMain main;
  int socket;
  int servers_socket;
};

int become_child(void* argument) {
  const ChildStart& start = *static_cast<ChildStart*>(argument);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::close(start.servers_socket);
  start.main(start.socket);
  return 0;
}

[[noreturn]] void serve(int socket) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "symcc-helper");
  // A batch system signals every process of a job, and only the rank is to act on that.
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_IGN);
  close_all_but(socket);
  // Each child runs on its own copy of this.
  alignas(std::max_align_t) std::array<char, std::size_t{256} * 1024> stack;
  while (const std::optional<Parcel> parcel = receive_parcel(socket)) {
    Order order;
    std::memcpy(&order, parcel->bytes.data(), sizeof order);
    ChildStart start{order.main, parcel->file.get(), socket};
    // CLONE_PARENT makes it the rank's child, so that its id stays valid until the rank has waited for it.
    const int flags = SIGCHLD | (order.reaper == Reaper::kCaller ? CLONE_PARENT : 0);
    const Answer answer{::clone(become_child, stack.data() + stack.size(), flags, &start), errno};
    ::send(start.socket, &answer, sizeof answer, MSG_NOSIGNAL);
  }
  ::_exit(0);
}

Io<Child> fork_the_server() {
  auto sockets = connected_sockets("the helper process");
  if (!sockets) return sockets.error();
  const pid_t pid = ::fork();
  if (pid == 0) serve(sockets->second.get());
  if (const int number = errno; pid < 0) return IoError{"fork", "the helper process", number};
  return Child{pid, std::move(sockets->first)};
}

/// Never destroyed, since other threads may still use it while the process exits.
Io<Child>& server() {
  static auto* const only = new Io<Child>(fork_the_server());
  return *only;
}

}  // namespace

void start() { server(); }

void stop() {
  if (!server()) return;
  ::kill(server()->pid, SIGKILL);
  ::waitpid(server()->pid, nullptr, 0);
  server() = IoError{"fork", "the helper process", ECHILD};
}

Io<Child> spawn(ChildMain main, Reaper reaper, std::string_view subject) {
  if (!server()) return server().error();
  auto sockets = connected_sockets(std::string(subject));
  if (!sockets) return sockets.error();
  Descriptor ours = std::move(sockets->first);
  const Order order{main, reaper};
  // The other end is closed here at once, so that the server's death ends the wait below.
  const Io<Done> sent = send_parcel(server()->socket, {reinterpret_cast<const char*>(&order), sizeof order},
                                    Descriptor(std::move(sockets->second)).get());
  if (!sent) return sent.error();
  Answer answer;
  const auto size =
      system_call("fork", subject, [&] { return ::recv(ours.get(), &answer, sizeof answer, 0); });
  if (!size) return size.error();
  if (answer.child > 0) return Child{answer.child, std::move(ours)};
  return IoError{"fork", std::string(subject), *size == 0 ? ECHILD : answer.error_number};
}

}  // namespace mpid::fork_server
