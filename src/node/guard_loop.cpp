// The life of a guard, from top to bottom: await the proof, run the command, end both, say whose status it
// is.
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/ending.hpp"
#include "base/text.hpp"
#include "mpi/launcher.hpp"
#include "node/guard.hpp"
#include "node/guard_daemon.hpp"
#include "node/guard_output.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

/// What a process tree may take to vanish after KILL. One that is stuck in the kernel never does.
constexpr Seconds kKillAllowance{10};

struct GuardEnding {
  int status = kExitFailure;
  std::string text;
  bool ours = true;  ///< Or else the status is the command's.
};

/// A clock that all but stands still while guard does not run. The daemon of a suspended job was not silent.
class WakingClock {
 public:
  /// A running guard reads it at least this often.
  static constexpr Seconds kLongestNap{1};

  Instant now() {
    const Instant reading = std::chrono::steady_clock::now();
    return now_ += std::min(reading - std::exchange(last_reading_, reading), 2 * kLongestNap);
  }

 private:
  Instant last_reading_ = std::chrono::steady_clock::now();
  Instant now_ = last_reading_;
};

std::string outcome_text(const Outcome& outcome) {
  switch (outcome.end) {
    case Outcome::End::kExited: return fmt::format("exited with status {}", outcome.code);
    case Outcome::End::kSignalled:
      return fmt::format("died of signal {} ({})", outcome.code, strsignal(outcome.code));
    case Outcome::End::kNotStarted: return "could not be started: " + errno_text(outcome.code);
    case Outcome::End::kLost: break;
  }
  return "lost its supervising process";
}

/// As a shell gives it.
int shell_status(const Outcome& outcome) {
  if (outcome.end == Outcome::End::kNotStarted) return outcome.code == ENOENT ? 127 : 126;
  return outcome.end == Outcome::End::kSignalled ? 128 + outcome.code : outcome.code;
}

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

class Guard {
 public:
  Guard(const Settings& settings, const GuardSettings& guard, Descriptor signals, GuardDaemon& daemon,
        const Supervisor& command, GuardOutput& output)
      : settings_(settings),
        guard_(guard),
        signals_(std::move(signals)),
        daemon_(daemon),
        command_(command),
        output_(output) {}

  GuardEnding run() {
    while (!proved() && !breach() && !asked_to_stop_) await(daemon_.silent_at());
    if (asked_to_stop_) return never_started("stopped by a signal");
    if (const auto reason = breach()) return never_started(*reason);

    output_.say(LogLevel::kInfo, "starting " + name());
    command_.launch({.arguments = guard_.command,
                     .environment = current_environment(),
                     .stop_signal = guard_.stop_signal,
                     .grace = settings_.shutdown_grace});
    running_ = true;
    while (running_ && !breach()) await(daemon_.silent_at());
    const std::optional<std::string> reason = breach();
    // Noted now, since the daemon's verdict will also say "signal" once guard has stopped it.
    const std::optional<Start>& start = daemon_.start();
    const bool daemon_signalled = start && start->ending && start->ending->stop_reason == "signal";
    if (running_) end_command(*reason);
    end_daemon();
    // A batch system that cancels a job signals the daemon too.
    return ending(asked_to_stop_ && daemon_signalled ? std::nullopt : reason);
  }

 private:
  [[nodiscard]] const std::string& name() const { return guard_.command.front(); }

  [[nodiscard]] bool proved() const {
    const std::optional<Start>& start = daemon_.start();
    return start && start->generation && (start->verified || !settings_.require_cross_host);
  }

  [[nodiscard]] std::optional<std::string> reported_failure() const {
    const std::optional<Start>& start = daemon_.start();
    if (!start || !(start->proof_failed || (start->ending && start->ending->exit_code != kExitOk)))
      return std::nullopt;
    return fmt::format("the proof failed{}", start->cause ? " (" + start->cause->category + ")" : "");
  }

  /// Why the command may not run any longer.
  [[nodiscard]] std::optional<std::string> breach() const {
    if (auto failure = reported_failure()) return failure;
    const std::optional<Start>& start = daemon_.start();
    if (start && start->ending) return fmt::format("the daemon stopped ({})", start->ending->stop_reason);
    if (daemon_.outcome()) {
      return fmt::format("the daemon gave no verdict: its launcher {} {}", daemon_.launcher(),
                         outcome_text(*daemon_.outcome()));
    }
    if (listened_at_ < daemon_.silent_at()) return std::nullopt;
    return fmt::format("the daemon fell silent, and was last heard {} ago",
                       duration_text(listened_at_ - daemon_.heard_at()));
  }

  /// Naps, at most until something happens or `deadline` passes, and takes in what has happened.
  void await(Instant deadline) {
    std::array<pollfd, 4> watched{{{signals_.get(), POLLIN, 0},
                                   {daemon_.output_descriptor(), POLLIN, 0},
                                   {daemon_.outcome_descriptor(), POLLIN, 0},
                                   {running_ ? command_.descriptor() : -1, POLLIN, 0}}};
    const Seconds nap = std::clamp(deadline - clock_.now(), Seconds::zero(), WakingClock::kLongestNap);
    poll(watched.data(), watched.size(), 1 + static_cast<int>(nap.count() * 1000));
    listened_at_ = clock_.now();
    output_.append_records(daemon_.listen(listened_at_));
    if (running_ && (outcome_ = command_.wait(Seconds::zero()))) running_ = false;
    signalfd_siginfo signal{};
    while (read(signals_.get(), &signal, sizeof signal) > 0) take_signal(signal);
  }

  /// A signal is the command's business, and the proof goes on while the command winds down.
  void take_signal(const signalfd_siginfo& signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGPIPE) return;
    asked_to_stop_ |= number != SIGUSR1 && number != SIGUSR2;
    // A terminal has sent its key to the command too, and a launcher takes a second one as "abort".
    const bool typed = signal.ssi_code == SI_KERNEL && number != SIGHUP;
    if (running_ && !typed) command_.signal(number);
  }

  void end_command(const std::string& reason) {
    command_.stop();
    output_.say(LogLevel::kWarn, fmt::format("{}: ending {}", reason, name()));
    const Instant limit = clock_.now() + settings_.shutdown_grace + kKillAllowance;
    while (running_ && clock_.now() < limit) await(limit);
  }

  void end_daemon() {
    // One that is on its way out is left to write its verdict: a signal would make srun kill it.
    const bool leaving = reported_failure() || (daemon_.start() && daemon_.start()->ending);
    const Seconds patience = settings_.shutdown_grace + kDaemonExitAllowance;
    if (leaving) await_daemon(patience);
    // mpiexec loses a TERM that comes before its ranks have started, and a repeated one does no harm.
    const Instant limit = clock_.now() + patience + kKillAllowance;
    for (daemon_.stop(); !await_daemon(Seconds(1)) && clock_.now() < limit;) daemon_.remind();
  }

  bool await_daemon(Seconds patience) {
    const Instant limit = clock_.now() + patience;
    while (!daemon_.outcome() && clock_.now() < limit) await(limit);
    return daemon_.outcome().has_value();
  }

  GuardEnding never_started(const std::string& reason) {
    const bool bad_launcher = daemon_.outcome() && daemon_.outcome()->end == Outcome::End::kNotStarted;
    end_daemon();
    const std::optional<Start>& start = daemon_.start();
    const bool usage = bad_launcher || (start && start->ending && start->ending->exit_code == kExitUsage);
    return {usage ? kExitUsage : kExitStartup,
            fmt::format("{}, so {} was never started",
                        usage && !bad_launcher ? "the daemon was launched wrongly" : reason, name())};
  }

  /// `reason` is the breach that there was before the daemon was told to stop.
  [[nodiscard]] GuardEnding ending(std::optional<std::string> reason) const {
    if (auto failure = reported_failure()) reason = failure;

    if (!outcome_) {
      return {.text = fmt::format("{}, and {} has survived KILL", reason.value_or("stopped by a signal"),
                                  name())};
    }
    const std::string fate = fmt::format("{} {}", name(), outcome_text(*outcome_));
    if (outcome_->end == Outcome::End::kLost) return {.text = fate};
    if (!reason) return {shell_status(*outcome_), fate, false};
    return {.text = outcome_->stopped ? fmt::format("{}, so {} was ended", *reason, name())
                                      : fmt::format("{}, but {}", fate, *reason)};
  }

  const Settings& settings_;
  const GuardSettings& guard_;
  Descriptor signals_;
  GuardDaemon& daemon_;
  const Supervisor& command_;
  GuardOutput& output_;
  WakingClock clock_;
  Instant listened_at_{};
  bool asked_to_stop_ = false;
  bool running_ = false;
  std::optional<Outcome> outcome_;
};

[[noreturn]] void leave_guard(GuardOutput& output, const GuardEnding& ending) {
  output.close(ending.status == kExitOk ? LogLevel::kInfo : LogLevel::kError,
               fmt::format("{}; exit {} is {}", ending.text, ending.status,
                           ending.ours ? "guard's, not the command's" : "the command's own"));
  _exit(ending.status);
}

}  // namespace

void run_guard(const Settings& settings, const GuardSettings& guard,
               const std::vector<std::string>& daemon_environment) {
  // A stream that the caller has closed must not be taken by one of our own descriptors.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  Descriptor signals = catch_guard_signals();
  GuardOutput output(settings);
  // An interactive shell is a step of one task.
  if (const Launcher launcher = Launcher::detect();
      launcher.tasks > 1 || launcher.kind == Launcher::Kind::kHydra) {
    leave_guard(output, {kExitUsage,
                         "start guard from the batch shell, and put the launcher after --, as in `symcc-mpid "
                         "guard DIR -- mpiexec ./application`"});
  }
  if (const auto problem = output.open_records(settings.probe_timeout)) {
    leave_guard(output, {kExitStartup, fmt::format("the records cannot be kept: {}, so {} was never started",
                                                   *problem, guard.command.front())});
  }
  const auto command = Supervisor::start(Isolation::kShared);
  auto daemon =
      command ? GuardDaemon::launch(settings, guard, daemon_environment, std::chrono::steady_clock::now())
              : "cannot start a process: " + errno_text(command.error());
  if (!daemon) leave_guard(output, {kExitStartup, daemon.error()});
  leave_guard(output, Guard(settings, guard, std::move(signals), *daemon, **command, output).run());
}

}  // namespace mpid
