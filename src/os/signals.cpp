#include "os/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

namespace mpid {
namespace {

constinit InheritedSignals at_exec;

void note_inherited_signals() {
  sigset_t blocked;
  ::sigprocmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      at_exec.ignored |= signal_bit(number);
    if (sigismember(&blocked, number) == 1) at_exec.blocked |= signal_bit(number);
  }
}

[[gnu::used, gnu::section(".preinit_array")]] void (*const kBeforeAllConstructors)() = note_inherited_signals;

}  // namespace

InheritedSignals inherited_signals() { return at_exec; }

void restore_inherited_hangup() { std::signal(SIGHUP, at_exec.ignores(SIGHUP) ? SIG_IGN : SIG_DFL); }

void pass_on(const InheritedSignals& signals) {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (int number = 1; number < NSIG; ++number) {
    if (signals.ignores(number)) std::signal(number, SIG_IGN);
    if (signals.blocks(number)) sigaddset(&blocked, number);
  }
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

sigset_t held_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGUSR1}) sigaddset(&signals, number);
  for (const int number : {SIGHUP, SIGUSR2}) {
    if (!inherited_signals().ignores(number)) sigaddset(&signals, number);
  }
  return signals;
}

// Blocked signals never reach the handlers that MPI_Init installs.
void hold_signals() {
  const sigset_t signals = held_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

Descriptor catch_all_signals() {
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  Descriptor signals(::signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  ensure(signals.get() >= 0, "a new process can make a signalfd");
  return signals;
}

std::vector<int> read_signals(const Descriptor& signals) {
  std::vector<int> numbers;
  for (signalfd_siginfo signal{}; ::read(signals.get(), &signal, sizeof signal) > 0;) {
    const bool of_a_child = signal.ssi_signo == SIGCHLD && signal.ssi_code > 0;
    if (!of_a_child && static_cast<pid_t>(signal.ssi_pid) != ::getpid())
      numbers.push_back(static_cast<int>(signal.ssi_signo));
  }
  return numbers;
}

void take_default_action(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  ::raise(number);
  ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  ::pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

}  // namespace mpid
