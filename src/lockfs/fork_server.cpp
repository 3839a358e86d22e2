#include "lockfs/fork_server.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <utility>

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

/// The header of a Parcel.
struct Envelope {
  explicit Envelope(std::string& content) : bytes{content.data(), content.size()} {
    header.msg_iov = &bytes;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Envelope(const Envelope&) = delete;

  iovec bytes;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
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
  while (const std::optional<Parcel> parcel = receive(socket)) {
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
  const Io<Done> sent = send(server()->socket, {reinterpret_cast<const char*>(&order), sizeof order},
                             Descriptor(std::move(sockets->second)));
  if (!sent) return sent.error();
  Answer answer;
  const auto size =
      system_call("fork", subject, [&] { return ::recv(ours.get(), &answer, sizeof answer, 0); });
  if (!size) return size.error();
  if (answer.child > 0) return Child{answer.child, std::move(ours)};
  return IoError{"fork", std::string(subject), *size == 0 ? ECHILD : answer.error_number};
}

Io<Done> send(const Descriptor& socket, std::string_view bytes, const Descriptor& file) {
  std::string copy(bytes);
  Envelope envelope(copy);
  const int descriptor = file.get();
  cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  return system_action("sendmsg", socket.name(),
                       [&] { return ::sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL); });
}

std::optional<Parcel> receive(int socket) {
  std::string bytes(NAME_MAX, '\0');
  Envelope envelope(bytes);
  const auto size = system_call("recvmsg", "", [&] { return ::recvmsg(socket, &envelope.header, 0); });
  const cmsghdr* const rights = size && *size > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr;
  if (rights == nullptr) return std::nullopt;
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  bytes.resize(static_cast<std::size_t>(*size));
  return Parcel{std::move(bytes), Descriptor(descriptor)};
}

}  // namespace mpid::fork_server
