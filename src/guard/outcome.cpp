#include "guard/outcome.hpp"

#include <fmt/format.h>

#include "report/wording.hpp"

namespace mpid::guard {
namespace {

/// As a shell gives it.
int shell_status(const ProcessExit& exit) {
  if (exit.kind == ProcessExit::Kind::kNotStarted) return exit.code == ENOENT ? 127 : 126;
  return exit.kind == ProcessExit::Kind::kSignalled ? 128 + exit.code : exit.code;
}

/// Why the proof does not cover all of the command's run, if it does not.
std::optional<std::string> gap_in_proof(const Course& course, const DaemonMonitor& daemon) {
  if (auto failure = daemon.failure()) return failure;
  const GuardNews& news = daemon.news();
  // A batch system that cancels a job signals the daemon as well as guard. But a guard that is behind with
  // the daemon's output may start the command after the closing proof.
  const bool cancelled = course.cancelled && daemon.stopped_by_signal() && news.command_running;
  if (course.lapse && !course.daemon_ending) return course.lapse;
  // Unless guard had it stop, the daemon may have ended the command before guard heard of that.
  const bool asked = news.at_guards_order || (course.closed_by_signal && !news.signalled);
  if (!daemon.has_verdict() || !(asked || cancelled)) return daemon.ending_text();
  if (!news.closed) return "the closing proof did not finish within --shutdown-grace";
  return std::nullopt;
}

/// Where the command may still be running, if anywhere.
std::optional<std::string> remains(const Course& course, const DaemonMonitor& daemon,
                                   const GuardSettings& guard) {
  const std::string& command = guard.command.front();
  std::vector<std::string> hosts = daemon.news().surviving_hosts;
  if (hosts.empty() && !(course.exit && course.gone_here)) hosts.push_back(guard.host.name);
  if (!hosts.empty()) return fmt::format("{} could not be ended on {}", command, host_ranges(hosts));
  if (course.leases_over) return std::nullopt;
  hosts = daemon.news().silent_hosts;
  return fmt::format("{} may still be running on {}", command,
                     hosts.empty() ? "other hosts" : host_ranges(hosts));
}

}  // namespace

LogLine GuardExit::last_message() const {
  return {status == kExitOk ? LogLevel::kInfo : LogLevel::kError,
          fmt::format("{}; exit {} is {}", reason, status,
                      from_command ? "the command's own" : "guard's, not the command's")};
}

GuardExit outcome(const Course& course, const DaemonMonitor& daemon, const GuardSettings& guard) {
  const std::string& command = guard.command.front();
  if (!course.started) {
    const std::string why = daemon.exit_code() == kExitUsage ? "the daemon was launched wrongly"
                            : course.daemon_ending           ? daemon.failure().value_or(daemon.ending_text())
                                                             : course.lapse.value();
    return {daemon.misused() ? kExitUsage : kExitStartup,
            fmt::format("{}, so {} was never started", why, command)};
  }
  const std::optional<std::string> gap = gap_in_proof(course, daemon);
  const std::string since = gap ? daemon.unproved_since() + ": " : "";
  const std::optional<std::string> left = remains(course, daemon, guard);
  const bool enforcing = guard.on_failure == OnFailure::kStop;
  if (left && (enforcing || !course.exit))
    return {.reason = gap ? fmt::format("{}{}, and {}", since, *gap, *left) : *left};

  const ProcessExit& exit = course.exit.value();
  const std::string how = fmt::format("{} {}", command, describe(exit));
  if (exit.kind == ProcessExit::Kind::kLost) return {.reason = how + ", and was ended"};
  if (!gap) return {shell_status(exit), how, true};
  const std::string despite = fmt::format("{}{}, but {}", since, how, *gap);
  if (!enforcing) return {shell_status(exit), despite, true};
  // A warden of the daemon may have been quicker than guard's.
  const bool by_a_warden = !daemon.news().at_guards_order &&
                           (daemon.news().signalled ||
                            (exit.kind == ProcessExit::Kind::kSignalled && exit.code == guard.stop_signal));
  return {.reason = course.ended || by_a_warden ? fmt::format("{}{}, so {} was ended", since, *gap, command)
                                                : despite};
}

}  // namespace mpid::guard
