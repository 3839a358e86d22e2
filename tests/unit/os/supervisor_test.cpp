#include "os/supervisor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <thread>

#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

// Catch2 owns `main`, so this executable becomes a keeper before it gets there.
[[gnu::constructor]] void keep_before_main(int argc, char** argv) { serve_if_keeper(argc, argv); }

struct Shell {
  explicit Shell(Isolation isolation = Isolation::kIsolated) {
    auto started = Supervisor::start(isolation);
    REQUIRE(started);
    supervisor = std::move(*started);
  }

  void start(const std::string& script, Launch launch = {}) const {
    launch.arguments = {"sh", "-c", script};
    launch.environment = current_environment();
    launch.directory = folder.path();
    supervisor->launch(launch);
  }
  [[nodiscard]] ProcessExit outcome() const { return supervisor->wait(Seconds{60}).value(); }
  [[nodiscard]] ProcessExit run(const std::string& script) const {
    start(script);
    return outcome();
  }
  /// The process id that the script writes to the file `pid`.
  [[nodiscard]] pid_t announced() const {
    for (int attempt = 0; attempt < 60000; ++attempt) {
      if (pid_t pid = 0; std::ifstream(folder.path() + "/pid") >> pid) return pid;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    throw std::runtime_error("the script never wrote its id");
  }

  TemporaryFolder folder;
  std::unique_ptr<Supervisor> supervisor;
};

bool gone(pid_t pid) { return ::kill(pid, 0) != 0 && errno == ESRCH; }

TEST_CASE("an outcome tells an exit from a signal, launch after launch") {
  const Shell shell;
  const ProcessExit exited = shell.run("echo oops >&2; exit 3");
  CHECK(exited.kind == ProcessExit::Kind::kExited);
  CHECK(exited.code == 3);
  CHECK(exited.error_tail == "oops\n");

  const ProcessExit killed = shell.run("kill -SEGV $$");
  CHECK(killed.kind == ProcessExit::Kind::kSignalled);
  CHECK(killed.code == SIGSEGV);
  CHECK_FALSE(killed.stopped);
  CHECK(std::filesystem::is_empty(shell.folder.path()));
}

TEST_CASE("a program that cannot start gives the call and its errno") {
  const Shell shell;
  shell.supervisor->launch({.arguments = {"/no/such/program"}});
  const ProcessExit outcome = shell.outcome();
  CHECK(outcome.kind == ProcessExit::Kind::kNotStarted);
  CHECK(outcome.failed_call == "exec");
  CHECK(outcome.code == ENOENT);
}

TEST_CASE("an isolated child inherits no descriptor, blocked signal or ignored signal") {
  const int leaked = ::open("/dev/null", O_RDONLY);
  const auto before = ::signal(SIGPIPE, SIG_IGN);
  const Shell shell;
  ::signal(SIGPIPE, before);
  ::close(leaked);
  CHECK(shell.run("exec ls /proc/self/fd >&2").error_tail == "0\n1\n2\n3\n");  // 3 is the listing itself.
  for (const std::string set : {"SigBlk", "SigIgn"}) {
    const ProcessExit listed = shell.run("exec sed -n 's/^" + set + "://p' /proc/self/status >&2");
    // Signals 32 and 33 are the C library's own, and no program can change them.
    CHECK((std::stoull(listed.error_tail, nullptr, 16) & ~(3ULL << 31U)) == 0);
  }
}

TEST_CASE("a shared child of nohup still ignores HUP") {
  const Shell shell(Isolation::kShared);
  shell.start("kill -HUP $$; exit 7", {.signals = {.ignored = signal_bit(SIGHUP)}});
  CHECK(shell.outcome().code == 7);
}

TEST_CASE("only the two ends of a flood of errors are kept") {
  const ProcessExit outcome = Shell().run("{ echo first; head -c 3000000 /dev/zero; echo last; } >&2");
  CHECK(outcome.error_head.starts_with("first\n"));
  CHECK(outcome.error_tail.ends_with("last\n"));
  CHECK(outcome.error_head.size() + outcome.error_tail.size() == 2048 + 16384);
}

TEST_CASE("an orphan in a session of its own ends with the child") {
  const Shell shell(GENERATE(Isolation::kShared, Isolation::kIsolated));
  const ProcessExit outcome =
      shell.run("(setsid sh -c 'echo $$ >pid; exec sleep 600' &); until [ -s pid ]; do sleep 0.01; done");
  CHECK(outcome.code == 0);
  CHECK(gone(shell.announced()));
}

TEST_CASE("a stop sends the chosen signal, and SIGKILL to a child that ignores it") {
  const bool ignores = GENERATE(false, true);
  const Shell shell(Isolation::kShared);
  shell.start(std::string(ignores ? "trap '' USR2;" : "") + "echo $$ >pid; exec sleep 600",
              {.stop_signal = SIGUSR2, .grace = Seconds{ignores ? 0.05 : 600}});
  CHECK(::getpgid(shell.announced()) == ::getpgrp());
  shell.supervisor->stop();
  const ProcessExit outcome = shell.outcome();
  CHECK(outcome.stopped);
  CHECK(outcome.code == (ignores ? SIGKILL : SIGUSR2));
}

TEST_CASE("srun gets TERM in place of KILL, so that it ends its tasks") {
  const Shell shell(Isolation::kShared);
  shell.start(R"sh(ln -s "$(command -v sh)" srun; exec ./srun -c 'echo $$ >pid; sleep 600 & wait')sh");
  std::ignore = shell.announced();
  shell.supervisor->stop();
  CHECK(shell.outcome().code == SIGTERM);
}

TEST_CASE("a shared child can have a session of its own") {
  const Shell shell(Isolation::kShared);
  shell.start("echo $$ >pid; exec sleep 600", {.own_session = true});
  CHECK(::getsid(shell.announced()) == shell.announced());
}

TEST_CASE("a signal is passed on without stopping the child") {
  const Shell shell;
  shell.start("echo $$ >pid; exec sleep 600");
  std::ignore = shell.announced();
  shell.supervisor->signal(SIGHUP);
  const ProcessExit outcome = shell.outcome();
  CHECK(outcome.code == SIGHUP);
  CHECK_FALSE(outcome.stopped);
}

TEST_CASE("a keeper survives TERM and says that it came, and is reported lost after KILL") {
  const Shell shell;
  CHECK(shell.run("kill -TERM $PPID").interrupted);
  CHECK_FALSE(shell.run("true").interrupted);
  CHECK(shell.run("kill -KILL $PPID; exec sleep 600").kind == ProcessExit::Kind::kLost);
}

TEST_CASE("the tree and the scratch folder end with their owner") {
  Shell shell;
  shell.supervisor = std::move(*Supervisor::start(Isolation::kIsolated, shell.folder.path()));
  shell.start("setsid sleep 600 & echo $! >pid; wait");
  const pid_t grandchild = shell.announced();
  shell.supervisor.reset();
  CHECK(gone(grandchild));
  CHECK_FALSE(std::filesystem::exists(shell.folder.path()));
}

}  // namespace
}  // namespace mpid
