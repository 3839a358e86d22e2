#include "runtime/guard_loop.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "guard/core.hpp"
#include "os/record_file.hpp"
#include "os/supervisor.hpp"
#include "report/wording.hpp"
#include "runtime/guard_start.hpp"

namespace mpid {
namespace {

/// How long the last records, and then the last message, may take.
constexpr Seconds kGuardDrainTime{3};
/// Past this many writes that wait for the metrics file, records are dropped.
constexpr std::size_t kMaxRecordBacklog = 16384;

Descriptor catch_guard_signals() {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (number != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&caught, number);  // For nohup.
  }
  sigprocmask(SIG_BLOCK, &caught, nullptr);
  return Descriptor(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
}

/// Points a standard stream at another file while it lives, so that a new process inherits that file.
class Redirection {
 public:
  Redirection(int stream, const Descriptor& file)
      : stream_(stream), saved_(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
    dup2(file.get(), stream);
  }
  ~Redirection() { dup2(saved_.get(), stream_); }

 private:
  int stream_;
  Descriptor saved_;
};

class GuardLoop {
 public:
  GuardLoop(const Settings& settings, const GuardSettings& guard) : settings_(settings), guard_(guard) {}

  [[noreturn]] void run(const std::vector<std::string>& daemon_environment) {
    const Result<Launch> daemon = prepare_daemon(settings_, guard_, daemon_environment, log_);
    if (!daemon) exit({exit_code(daemon.error()), daemon.error().detail});
    open_records();
    command_ = start_supervisor();
    launch_daemon(*daemon);
    guard::GuardCore core(settings_, guard_, read_clock());
    while (true) {
      for (guard::Event& event : wait(core.next_tick())) {
        for (guard::Action& action : core.handle(std::move(event), read_clock())) perform(action);
      }
    }
  }

 private:
  void open_records() {
    const std::string& path = settings_.metrics_file;
    if (path.empty()) return;
    auto file = records_.call_within(settings_.probe_timeout, [&] { return open_record_file(path); });
    if (file && *file) return void(metrics_ = std::move(**file));
    const std::string problem =
        file ? file->error().text()
             : fmt::format("open({}) did not return within {}", path, duration_text(settings_.probe_timeout));
    exit({kExitStartup, fmt::format("the records cannot be kept: {}, so {} was never started", problem,
                                    guard_.command.front())});
  }

  std::unique_ptr<Supervisor> start_supervisor() {
    auto supervisor = Supervisor::start(Isolation::kShared);
    if (!supervisor) exit({kExitStartup, "cannot start a process: " + errno_text(supervisor.error().number)});
    return std::move(*supervisor);
  }

  void launch_daemon(const Launch& launch) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) exit({kExitStartup, "pipe: " + errno_text(errno)});
    daemon_output_ = Descriptor(ends[0]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    const Io<Descriptor> nothing = open_file("/dev/null", O_RDONLY);
    if (!nothing) exit({kExitStartup, nothing.error().text()});

    const Redirection input(STDIN_FILENO, *nothing);  // A launcher would eat the command's input.
    const Redirection output(STDOUT_FILENO, Descriptor(ends[1]));
    // With a reader that outlives a killed guard, the launcher gets no SIGPIPE and the daemon can clean up.
    const Descriptor spare_reader(dup(ends[0]));
    daemon_ = start_supervisor();
    daemon_->launch(launch);
  }

  /// Sleeps until something happens or `until` comes, and returns what has happened.
  std::vector<guard::Event> wait(Instant until) {
    std::array<pollfd, 4> watched{{{signals_.get(), POLLIN, 0},
                                   {daemon_output_.get(), POLLIN, 0},
                                   {daemon_running_ ? daemon_->descriptor() : -1, POLLIN, 0},
                                   {command_running_ ? command_->descriptor() : -1, POLLIN, 0}}};
    const Seconds length =
        std::clamp(until - read_clock().running, Seconds::zero(), RunningClock::kLongestSleep);
    poll(watched.data(), watched.size(), 1 + static_cast<int>(length.count() * 1000));

    std::vector<guard::Event> events;
    // The exit is looked for first, so that all which an ended daemon wrote is read below.
    const std::optional<ProcessExit> daemon_exit = watched[2].revents != 0 ? daemon_->wait({}) : std::nullopt;
    read_daemon_output(events);
    if (daemon_exit) events.emplace_back(guard::DaemonExited{*daemon_exit});
    const std::optional<ProcessExit> command_exit = command_running_ ? command_->wait({}) : std::nullopt;
    if (command_exit) events.emplace_back(guard::CommandExited{*command_exit});
    daemon_running_ &= !daemon_exit;
    command_running_ &= !command_exit;
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      const auto number = static_cast<int>(signal.ssi_signo);
      if (number != SIGPIPE)
        events.emplace_back(guard::SignalCaught{number, signal.ssi_code == SI_KERNEL && number != SIGHUP});
    }
    events.emplace_back(Tick{});
    return events;
  }

  void read_daemon_output(std::vector<guard::Event>& events) {
    std::array<char, 65536> buffer;
    while (events.size() * buffer.size() <= kLongestRecord) {
      const ssize_t size = read(daemon_output_.get(), buffer.data(), buffer.size());
      if (size == 0) daemon_output_ = {};
      if (size <= 0) return;
      events.emplace_back(guard::DaemonOutput{{buffer.data(), static_cast<std::size_t>(size)}});
    }
  }

  void perform(guard::Action& action) {
    const auto supervisor = [this](guard::Child child) {
      return (child == guard::Child::kCommand ? command_ : daemon_).get();
    };
    std::visit(Overloaded{
                   [&](guard::StartCommand) {
                     command_->launch({.arguments = guard_.command,
                                       .environment = current_environment(),
                                       .stop_signal = guard_.stop_signal,
                                       .grace = settings_.shutdown_grace});
                     command_running_ = true;
                   },
                   [&](guard::StopChild stop) { supervisor(stop.child)->stop(); },
                   [&](guard::SignalChild signal) { supervisor(signal.child)->signal(signal.number); },
                   [&](guard::AppendRecords& records) { append_records(std::move(records.lines)); },
                   [&](const LogLine& line) { say(line); },
                   [&](const guard::GuardExit& last) { exit(last); },
               },
               action);
  }

  /// A file that is full or hangs costs the records and one warning, but does not end the command.
  void append_records(std::string lines) {
    if (metrics_.get() < 0) return;
    if (unsynced_ > kMaxRecordBacklog) return warn_of_lost_records(metrics_.name() + " takes no more");
    ++unsynced_;
    records_.submit([this, lines = std::move(lines)] {
      const Io<Done> written = write_all(metrics_.get(), metrics_.name(), lines);
      if (!written) warn_of_lost_records(written.error().text());
      // The sync makes a network file system show the records to `status` on another host.
      if (--unsynced_ == 0) fdatasync(metrics_.get());
    });
  }

  void warn_of_lost_records(const std::string& reason) {
    std::call_once(warned_, [&] { say({LogLevel::kWarn, "records are being lost: " + reason}); });
  }

  void say(const LogLine& line) { log_.write({line.level, printable(line.text)}); }

  [[noreturn]] void exit(const guard::GuardExit& last) {
    if (metrics_.get() >= 0 && !records_.drain(kGuardDrainTime))
      warn_of_lost_records(metrics_.name() + " takes no more");
    say(last.last_message());
    log_.flush(kGuardDrainTime);
    _exit(last.status);
  }

  const Settings& settings_;
  const GuardSettings& guard_;
  Descriptor signals_ = catch_guard_signals();  // Before the threads, which inherit the signal mask.
  Log log_{settings_.log_level, false, "%n guard: %v"};
  BlockingWorker records_;
  Descriptor metrics_;
  std::atomic<std::size_t> unsynced_ = 0;
  std::once_flag warned_;
  std::unique_ptr<Supervisor> command_;
  std::unique_ptr<Supervisor> daemon_;
  Descriptor daemon_output_;
  bool command_running_ = false;
  bool daemon_running_ = true;
};

}  // namespace

void run_guard(const Settings& settings, const GuardSettings& guard,
               const std::vector<std::string>& daemon_environment) {
  // A stream that the caller has closed must not be taken by one of our own descriptors.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  GuardLoop(settings, guard).run(daemon_environment);
}

}  // namespace mpid
