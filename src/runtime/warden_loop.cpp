// The warden process, which joins a Warden to its owner's socket and to the processes of its host.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/overloaded.hpp"
#include "base/wire.hpp"
#include "os/clock.hpp"
#include "os/environment_reader.hpp"
#include "os/process_table.hpp"
#include "os/signals.hpp"
#include "runtime/warden_link.hpp"

namespace mpid {
namespace {

class WardenLoop {
 public:
  WardenLoop(int socket, const std::string& mark, guard::WardenSetup setup)
      : socket_(socket), mark_(mark), core_(setup), finder_(mark, own_process().network) {}

  [[noreturn]] void run() {
    while (true) {
      std::array<pollfd, 2> watched{{{socket_, POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
      const Seconds length =
          std::clamp(core_.next_tick() - read_clock().running, Seconds::zero(), RunningClock::kLongestSleep);
      ::poll(watched.data(), watched.size(), 1 + static_cast<int>(length.count() * 1000));
      for (const int number : read_signals(signals_)) report(SignalSeen{number});
      while (frame_waiting(socket_)) read_order();
      handle(Tick{});
    }
  }

 private:
  void read_order() {
    if (const auto order = wire::decode<WardenOrder>(receive_frame(socket_)))
      return std::visit([this](const auto& each) { this->handle(each); }, *order);
    socket_ = -1;
    handle(guard::OwnerGone{});
  }

  void handle(const guard::Warden::Event& event) {
    for (const guard::Warden::Action& action : core_.handle(event, read_clock().running)) {
      std::visit(
          Overloaded{
              [&](guard::FindProcesses) {
                handle(guard::ProcessesFound{finder_.find(read_table()), first_on_host()});
              },
              [](const guard::SignalProcess& signal) { signal_process(signal.process, signal.number); },
              [&](const CommandGone& gone) { report(gone); },
              [](guard::WardenExit) { ::_exit(EXIT_SUCCESS); },
          },
          action);
    }
  }

  /// The command is younger than the owner of any warden.
  std::vector<ProcessFacts> read_table() {
    std::vector<ProcessFacts> table = list_processes();
    std::vector<ProcessFacts*> candidates;
    for (ProcessFacts& process : table) {
      if (process.id.started_at >= owner_started_at_ || process.name == guard::kWardenName ||
          process.name == kKeeperName)
        candidates.push_back(&process);
    }
    environments_.read(candidates);
    return table;
  }

  /// An owner that is stopped reads nothing, and must not hold the warden up.
  void report(const WardenLink::Report& report) const {
    pollfd room{socket_, POLLOUT, 0};
    if (std::holds_alternative<CommandGone>(report) || ::poll(&room, 1, 0) > 0)
      send_frame(socket_, wire::encode(report));
  }

  /// The first to bind a name keeps it until it exits. An abstract name needs no file system, and nobody can
  /// connect to a socket that does not listen.
  bool first_on_host() {
    if (first_) return *first_;
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    (std::string(guard::kWardenName) + mark_).copy(&address.sun_path[1], sizeof address.sun_path - 1);
    claim_ = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    first_ = ::bind(claim_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ||
             errno != EADDRINUSE;
    return *first_;
  }

  int socket_;
  std::string mark_;
  Descriptor signals_ = catch_all_signals();  // Before any thread, which inherits the signal mask.
  guard::Warden core_;
  guard::CommandFinder finder_;
  std::uint64_t owner_started_at_ = start_of_parent();
  EnvironmentReader environments_;
  Descriptor claim_;
  std::optional<bool> first_;
};

}  // namespace

void serve_if_warden(int argc, char** argv) {
  if (argc != 3 || argv[0] != guard::kWardenName) return;
  ::prctl(PR_SET_NAME, guard::kWardenName.data());
  const int socket = drop_descriptors(std::atoi(argv[1]));
  if (const auto setup = wire::decode<guard::WardenSetup>(receive_frame(socket)))
    WardenLoop(socket, argv[2], *setup).run();
  ::_exit(EXIT_SUCCESS);
}

}  // namespace mpid
