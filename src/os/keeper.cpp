// The keeper process: it runs its owner's children, and ends their trees.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "base/wire.hpp"
#include "os/clock.hpp"
#include "os/keeper_protocol.hpp"
#include "os/parcel.hpp"
#include "os/process_table.hpp"
#include "os/spawn.hpp"
#include "os/supervisor.hpp"

namespace mpid::keeper {
namespace {

/// No signal announces an adopted orphan, so a tree that is being ended is looked at this often.
constexpr int kOrphanPollMilliseconds = 20;

constexpr Seconds kSrunGrace{2};

/// One child and its descendants, from its start until the last of them is reaped.
class ProcessTree {
 public:
  ProcessTree(const Launch& launch, SpawnedChild child, const Setup& setup, int socket, int signals)
      : launch_(launch), child_(child), isolation_(setup.isolation), socket_(socket), signals_(signals) {}

  ProcessExit follow() {
    while (reap()) {
      if (ending()) signal_children();
      std::array<pollfd, 3> watched{
          {{socket_, POLLIN, 0}, {signals_, POLLIN, 0}, {child_.errors, POLLIN, 0}}};
      ::poll(watched.data(), watched.size(), ending() ? kOrphanPollMilliseconds : -1);
      if (watched[0].revents != 0) read_owner_message();
      if (watched[1].revents != 0) read_signals();
      if (watched[2].revents != 0) read_errors();
    }
    read_signals();
    while (child_.errors >= 0 && read_errors()) {
    }
    if (child_.errors >= 0) ::close(child_.errors);
    return exit_;
  }

 private:
  [[nodiscard]] bool ending() const { return kill_at_ != kNever; }

  void begin_ending() {
    if (ending()) return;
    kill_at_ = read_clock().running + launch_.grace;
    // This kills most of the tree at once. The group's id cannot be reused until the child is reaped.
    if (isolation_ == Isolation::kIsolated && launch_.stop_signal == SIGKILL) ::kill(-child_.pid, SIGKILL);
  }

  /// Returns whether any process is left.
  bool reap() {
    while (true) {
      siginfo_t ended{};
      if (::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
      if (ended.si_pid == 0) return true;
      if (running_ && ended.si_pid == child_.pid) {
        exit_.kind = ended.si_code == CLD_EXITED ? ProcessExit::Kind::kExited : ProcessExit::Kind::kSignalled;
        exit_.code = ended.si_status;
        running_ = false;
        begin_ending();
      }
      rusage usage{};
      ::wait4(ended.si_pid, nullptr, 0, &usage);
      exit_.peak_memory = std::max<std::uint64_t>(exit_.peak_memory, usage.ru_maxrss * 1024);
    }
  }

  /// Signals direct children only, so that a launcher such as mpiexec can pass the signal on to other hosts.
  /// Their descendants are signalled once they are orphaned and adopted.
  void signal_children() {
    const bool overdue = read_clock().running >= kill_at_;
    const int self = own_process().id.number;
    for (const ProcessFacts& process : list_processes()) {
      if (process.parent != self) continue;
      if (signalled_.insert(process.id).second) {
        send(process, launch_.stop_signal);
        signal_process(process.id, SIGCONT);
      } else if (overdue) {
        send(process, SIGKILL);
      }
    }
  }

  /// Killing `srun` with KILL leaves its tasks running, so it gets TERM first, which makes it kill them.
  void send(const ProcessFacts& process, int number) {
    if (number == SIGKILL && isolation_ == Isolation::kShared && process.name == "srun") {
      const auto [kill_at, first] = srun_kill_at_.try_emplace(process.id, read_clock().running + kSrunGrace);
      if (first) signal_process(process.id, SIGTERM);
      if (read_clock().running < kill_at->second) return;
    }
    signal_process(process.id, number);
  }

  void read_owner_message() {
    const auto request = wire::decode<OwnerMessage>(receive_frame(socket_));
    if (!request) socket_ = -1;  // The owner is gone.
    if (const ForwardSignal* signal = request ? std::get_if<ForwardSignal>(&*request) : nullptr) {
      if (running_) ::kill(child_.pid, signal->number);
      return;
    }
    reap();
    exit_.stopped = exit_.stopped || running_;
    begin_ending();
  }

  void read_signals() {
    signalfd_siginfo signal{};
    while (::read(signals_, &signal, sizeof signal) > 0) {
      exit_.interrupted = exit_.interrupted || signal.ssi_signo != SIGCHLD;
    }
  }

  bool read_errors() {
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(child_.errors, buffer.data(), buffer.size());
    if (count == 0) ::close(std::exchange(child_.errors, -1));
    if (count <= 0) return false;
    exit_.add_errors({buffer.data(), static_cast<std::size_t>(count)});
    return true;
  }

  const Launch& launch_;
  SpawnedChild child_;
  Isolation isolation_;
  int socket_;
  int signals_;
  bool running_ = true;
  Instant kill_at_ = kNever;
  std::set<ProcessId> signalled_;
  std::map<ProcessId, Instant> srun_kill_at_;
  ProcessExit exit_;
};

int open_signals() {
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT}) sigaddset(&wanted, number);
  return ::signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
}

void serve(int socket, pid_t owner_group) {
  ::prctl(PR_SET_NAME, kKeeperName.data());
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const auto setup = wire::decode<Setup>(receive_frame(socket));
  if (!setup) return;
  if (setup->isolation == Isolation::kIsolated) socket = drop_descriptors(socket);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  const int signals = open_signals();
  ensure(signals >= 0, "a new process can make a signalfd");

  while (const auto request = wire::decode<OwnerMessage>(receive_frame(socket))) {
    const Launch* launch = std::get_if<Launch>(&*request);
    if (launch == nullptr) continue;  // It was meant for a child that has ended since.
    std::vector<Descriptor> given(launch->descriptors.size());
    for (Descriptor& each : given) each = receive_parcel(socket, 1).value_or(Parcel{}).file;
    const auto child = spawn(*launch, std::move(given), setup->isolation, owner_group);
    const ProcessExit exit =
        child ? ProcessTree(*launch, *child, *setup, socket, signals).follow()
              : ProcessExit{ProcessExit::Kind::kNotStarted, child.error().number, child.error().call};
    send_frame(socket, wire::encode(exit));
  }
  std::error_code ignored;  // The owner is gone, so a failure cannot be reported.
  if (!setup->scratch.empty()) std::filesystem::remove_all(setup->scratch, ignored);
}

}  // namespace
}  // namespace mpid::keeper

void mpid::serve_if_keeper(int argc, char** argv) {
  if (argc != 3 || argv[0] != kKeeperName) return;
  keeper::serve(std::atoi(argv[1]), std::atoi(argv[2]));
  ::_exit(EXIT_SUCCESS);
}
