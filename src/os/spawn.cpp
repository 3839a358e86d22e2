#include "os/spawn.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "os/signals.hpp"

namespace mpid::keeper {
namespace {

/// All that the child needs between vfork and exec, where it may not allocate.
struct ExecArguments {
  const Launch& launch;
  const std::vector<Descriptor>& given;
  Isolation isolation;
  pid_t owner_group;
  pid_t keeper;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  int errors = -1;
  int report = -1;
};

/// What a child that cannot start writes to its parent, with which it still shares its memory.
struct ExecFailure {
  const char* name = nullptr;
  int number = 0;
};

bool lower_limit(int resource, rlim_t wanted) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(wanted, limit.rlim_max);
  return ::setrlimit(resource, &limit) == 0;
}

/// `isolate` and `execute` return the name of the call that failed, if any.
const char* isolate(const ExecArguments& exec) {
  ::setsid();
  const int input = ::open(exec.launch.input.c_str(), O_RDONLY | O_CLOEXEC);
  if (input < 0) return "open";
  if (::dup2(input, STDIN_FILENO) < 0 || ::dup2(exec.errors, STDERR_FILENO) < 0) return "dup2";
  for (std::size_t index = 0; index < exec.given.size(); ++index) {
    if (::dup2(exec.given[index].get(), exec.launch.descriptors[index]) < 0) return "dup2";
  }
  // One byte is too small for a core file and, unlike 0, also keeps the kernel from piping to a handler.
  if (!lower_limit(RLIMIT_CORE, 1)) return "setrlimit";
  if (exec.launch.memory_limit && !lower_limit(RLIMIT_AS, *exec.launch.memory_limit)) return "setrlimit";
  return nullptr;
}

const char* execute(const ExecArguments& exec) {
  ::prctl(PR_SET_PDEATHSIG, exec.launch.stop_signal);
  if (::getppid() != exec.keeper) return "prctl";
  if (exec.isolation == Isolation::kIsolated) {
    if (const char* failed = isolate(exec)) return failed;
  } else if (exec.launch.own_session) {
    ::setsid();
  } else if (exec.owner_group > 0) {  // A group that began outside this PID namespace has no id in it.
    ::setpgid(0, exec.owner_group);
  }
  if (!exec.launch.directory.empty() && ::chdir(exec.launch.directory.c_str()) != 0) return "chdir";
  pass_on(exec.launch.signals);
  ::execvpe(exec.arguments.front(), exec.arguments.data(), exec.environment.data());
  return "exec";
}

[[noreturn]] void become_child(const ExecArguments& exec) {
  const ExecFailure failure{execute(exec), errno};
  std::ignore = ::write(exec.report, &failure, sizeof failure);
  ::_exit(EXIT_FAILURE);
}

/// A fork would copy the page tables of the MPI library for every run; posix_spawn cannot set limits.
[[gnu::noinline]] pid_t start_child(const ExecArguments& exec) {
  const pid_t pid = ::vfork();
  if (pid == 0) become_child(exec);  // NOLINT(clang-analyzer-unix.Vfork): it makes only system calls.
  return pid;
}

}  // namespace

Io<SpawnedChild> spawn(const Launch& launch, std::vector<Descriptor> given, Isolation isolation,
                       pid_t owner_group) {
  std::array report{-1, -1};
  std::array errors{-1, -1};
  ExecFailure failure;
  pid_t pid = -1;
  if (::pipe2(report.data(), O_CLOEXEC) != 0 ||
      (isolation == Isolation::kIsolated && ::pipe2(errors.data(), O_CLOEXEC) != 0)) {
    failure = {"pipe", errno};
  } else {
    pid = start_child({launch, given, isolation, owner_group, ::getpid(), word_pointers(launch.arguments),
                       word_pointers(launch.environment), errors[1], report[1]});
    if (pid < 0) failure = {"fork", errno};
  }
  ::close(report[1]);
  ::close(errors[1]);
  if (pid > 0 && ::read(report[0], &failure, sizeof failure) > 0) ::waitpid(pid, nullptr, 0);
  ::close(report[0]);
  if (failure.name != nullptr) {
    ::close(errors[0]);
    return IoError{failure.name, launch.arguments.front(), failure.number};
  }
  ::fcntl(errors[0], F_SETFL, O_NONBLOCK);
  return SpawnedChild{pid, errors[0]};
}

}  // namespace mpid::keeper
