#include "guard/core.hpp"

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "report/wording.hpp"

namespace mpid::guard {
namespace {

/// What a process tree may take to vanish after SIGKILL. One that is stuck in the kernel never does.
constexpr Seconds kKillAllowance{10};
/// mpiexec loses a TERM that comes before its ranks have started, and a repeated one does no harm.
constexpr Seconds kTermPeriod{1};

/// As a shell gives it.
int shell_status(const ProcessExit& exit) {
  if (exit.kind == ProcessExit::Kind::kNotStarted) return exit.code == ENOENT ? 127 : 126;
  return exit.kind == ProcessExit::Kind::kSignalled ? 128 + exit.code : exit.code;
}

}  // namespace

LogLine GuardExit::last_message() const {
  return {status == kExitOk ? LogLevel::kInfo : LogLevel::kError,
          fmt::format("{}; exit {} is {}", reason, status,
                      from_command ? "the command's own" : "guard's, not the command's")};
}

GuardCore::GuardCore(const Settings& settings, const GuardSettings& guard, Now now)
    : settings_(settings), command_(guard.command.front()), daemon_(settings, guard, now.running) {}

Actions GuardCore::handle(Event event, Now now) {
  Actions out;
  std::visit(Overloaded{
                 [&](Tick) { advance(now.running, out); },
                 [&](const DaemonOutput& output) {
                   std::string lines = daemon_.read(output.bytes, now.running);
                   if (!lines.empty()) out.emplace_back(AppendRecords{std::move(lines)});
                 },
                 [&](DaemonExited& daemon) { daemon_.exit = std::move(daemon.exit); },
                 [&](CommandExited& command) {
                   ensure(started_ && !command_exit_, "the command exits once, after it has started");
                   command_exit_ = std::move(command.exit);
                 },
                 // A signal is the command's business, and the proof goes on while the command winds down.
                 [&](SignalCaught signal) {
                   asked_to_stop_ |= signal.number != SIGUSR1 && signal.number != SIGUSR2;
                   // The terminal has signalled the command too, and a launcher takes a second one as
                   // "abort".
                   if (!started_ || command_exit_ || signal.from_terminal) return;
                   out.emplace_back(SignalChild{Child::kCommand, signal.number});
                 },
             },
             event);
  return out;
}

Instant GuardCore::next_tick() const {
  return state_ <= State::kCommandRunning ? daemon_.silent_at() : std::min(deadline_, repeat_term_at_);
}

// One Tick may take guard through several states, which come in the order of this function.
void GuardCore::advance(Instant now, Actions& out) {
  if (state_ <= State::kCommandRunning) {
    lapse_ = daemon_.lapse(now);
    daemon_signalled_ = daemon_.stopped_by_signal();
    bad_launcher_ = daemon_.exit && daemon_.exit->kind == ProcessExit::Kind::kNotStarted;
  }
  if (state_ == State::kAwaitingProof && (asked_to_stop_ || lapse_)) {
    if (asked_to_stop_) lapse_ = "stopped by a signal";
    end_daemon(now, out);
  } else if (state_ == State::kAwaitingProof && daemon_.proved()) {
    state_ = State::kCommandRunning;
    started_ = true;
    out.emplace_back(LogLine{LogLevel::kInfo, "starting " + command_});
    out.emplace_back(StartCommand{});
  }
  if (state_ == State::kCommandRunning && lapse_ && !command_exit_) {
    state_ = State::kStoppingCommand;
    deadline_ = now + settings_.shutdown_grace + kKillAllowance;
    out.emplace_back(StopChild{Child::kCommand});
    out.emplace_back(LogLine{LogLevel::kWarn, fmt::format("{}: ending {}", *lapse_, command_)});
  }
  if (state_ <= State::kStoppingCommand && (command_exit_ || now >= deadline_)) end_daemon(now, out);
  if (state_ == State::kAwaitingDaemon && (daemon_.exit || now >= deadline_)) stop_daemon(now, out);
  if (state_ != State::kStoppingDaemon) return;
  if (daemon_.exit || now >= deadline_) {
    out.emplace_back(started_ ? exit_after_start() : exit_before_start());
  } else if (now >= repeat_term_at_) {
    repeat_term_at_ = now + kTermPeriod;
    out.emplace_back(SignalChild{Child::kDaemon, SIGTERM});
  }
}

void GuardCore::end_daemon(Instant now, Actions& out) {
  if (!daemon_.ending()) return stop_daemon(now, out);
  state_ = State::kAwaitingDaemon;
  deadline_ = now + daemon_grace(settings_);
}

void GuardCore::stop_daemon(Instant now, Actions& out) {
  state_ = State::kStoppingDaemon;
  deadline_ = now + daemon_grace(settings_) + kKillAllowance;
  repeat_term_at_ = now + kTermPeriod;
  out.emplace_back(StopChild{Child::kDaemon});
}

GuardExit GuardCore::exit_before_start() const {
  const bool misused = !bad_launcher_ && daemon_.exit_code() == kExitUsage;
  return {bad_launcher_ || misused ? kExitUsage : kExitStartup,
          fmt::format("{}, so {} was never started",
                      misused ? "the daemon was launched wrongly" : lapse_.value(), command_)};
}

GuardExit GuardCore::exit_after_start() const {
  // A batch system that cancels a job signals the daemon as well as guard. That is no lapse of the proof.
  std::optional<std::string> lapse = asked_to_stop_ && daemon_signalled_ ? std::nullopt : lapse_;
  if (auto failure = daemon_.failure()) lapse = failure;
  if (!command_exit_) {
    return {.reason =
                fmt::format("{}, and {} has survived KILL", lapse.value_or("stopped by a signal"), command_)};
  }
  const std::string how = fmt::format("{} {}", command_, describe(*command_exit_));
  if (command_exit_->kind == ProcessExit::Kind::kLost) return {.reason = how};
  if (!lapse) return {shell_status(*command_exit_), how, true};
  return {.reason = command_exit_->stopped ? fmt::format("{}, so {} was ended", *lapse, command_)
                                           : fmt::format("{}, but {}", how, *lapse)};
}

}  // namespace mpid::guard
