#include "guard/daemon.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "report/guard_news.hpp"
#include "report/job_state.hpp"
#include "report/wording.hpp"

namespace mpid::guard {

std::string describe(const ProcessExit& exit) {
  switch (exit.kind) {
    case ProcessExit::Kind::kExited: return fmt::format("exited with status {}", exit.code);
    case ProcessExit::Kind::kSignalled:
      return fmt::format("died of signal {} ({})", exit.code, strsignal(exit.code));
    case ProcessExit::Kind::kNotStarted: return "could not be started: " + errno_text(exit.code);
    case ProcessExit::Kind::kLost: break;
  }
  return "lost its supervising process";
}

DaemonMonitor::DaemonMonitor(const Settings& settings, const GuardSettings& guard, Instant now)
    : settings_(settings),
      launcher_(launcher_words(settings, guard).front()),
      planned_hosts_(guard.planned_hosts),
      reader_({guard.host.name, guard.host.boot_id}),
      heard_at_(now) {}

std::string DaemonMonitor::read(std::string_view bytes, Instant now) {
  std::string records;
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    const std::string line = std::exchange(unfinished_line_, {}).append(bytes.substr(0, end + 1));
    // A launcher may add labels, and lines of its own.
    const std::size_t opening = line.find(R"({"schema":)");
    if (opening == std::string::npos) {
      news_ = read_news(line).value_or(news_);
      continue;
    }
    records.append(line, opening);
    reader_.read(std::string_view(line).substr(opening));
    heard_at_ = now;
    if (reader_.last_start() == nullptr) continue;
    if (reader_.last_start()->generation != start_.generation) proved_at_ = now;
    start_ = *reader_.last_start();
  }
  unfinished_line_ += bytes;
  if (unfinished_line_.size() > kLongestRecord) unfinished_line_.clear();
  return records;
}

bool DaemonMonitor::proved() const {
  // A witness that has died since does not take its proof back.
  return start_.generation && (start_.verified || !start_.witness.empty() || !settings_.require_cross_host);
}

std::optional<std::string> DaemonMonitor::failure() const {
  if (!start_.proof_failed && exit_code() == kExitOk) return std::nullopt;
  return fmt::format("the proof failed{}", start_.cause ? " (" + start_.cause->category + ")" : "");
}

std::string DaemonMonitor::ending_text() const {
  if (start_.ending) return fmt::format("the daemon stopped ({})", start_.ending->stop_reason);
  if (exit) return fmt::format("the daemon gave no verdict: its launcher {} {}", launcher_, describe(*exit));
  return news_.ending ? "the daemon is stopping" : "the daemon gave no verdict";
}

std::string DaemonMonitor::unproved_since() const {
  return "unproved since " + (start_.last_proved_at ? utc_text(*start_.last_proved_at) : "its start");
}

std::optional<std::string> DaemonMonitor::lapse(Instant now) const {
  if (auto failed = failure()) return failed;
  if (ending()) return ending_text();
  if (start_.generation && start_.hosts < planned_hosts_)
    return fmt::format("{} has reached only {} of the job's {} hosts", launcher_, start_.hosts,
                       planned_hosts_);
  if (now < silent_at()) return std::nullopt;
  return fmt::format("the daemon fell silent, and was last heard {} ago", duration_text(now - heard_at_));
}

Instant DaemonMonitor::silent_at() const {
  if (!start_.generation)
    return heard_at_ + kSilenceLimit + settings_.local_probe_timeout + settings_.probe_timeout;
  const std::optional<Seconds> lifetime = proof_lifetime(start_);
  return std::min(heard_at_ + kSilenceLimit, lifetime ? proved_at_ + *lifetime : kNever);
}

}  // namespace mpid::guard
