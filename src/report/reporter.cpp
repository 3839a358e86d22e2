#include "report/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "report/hints.hpp"
#include "report/lock_table.hpp"
#include "report/odd_host.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

bool litmus_passed(const Qualification& proof) {
  return proof.passed && std::any_of(proof.locks.begin(), proof.locks.end(),
                                     [](const LockCounts& counts) { return counts.passed; });
}

LogLine start_up_line(const Qualification& proof, const std::string& directory) {
  if (!litmus_passed(proof)) {
    return {
        LogLevel::kWarn,
        fmt::format("UNVERIFIED: the job has one host, so {} had a local probe only. Nothing is proved about "
                    "locks across hosts, and there are no renewals.",
                    directory)};
  }
  std::vector<std::string> kinds;
  kinds.reserve(proof.locks.size());
  for (const LockCounts& counts : proof.locks) kinds.emplace_back(name(counts.kind));
  std::set<std::pair<std::string, std::string>> hosts;
  for (const Member& member : proof.members) hosts.emplace(member.host, member.boot_id);
  if (!proof.cluster_lock_verified) {
    return {
        LogLevel::kWarn,
        fmt::format("UNVERIFIED: {} locks passed in {}, but the topology is synthetic: its {} share one "
                    "mount of {}, so nothing is proved about a cluster.",
                    listed(kinds), duration_text(proof.elapsed), counted(hosts.size(), "host"), directory)};
  }
  return {LogLevel::kInfo,
          fmt::format("proved in {}: {} locks exclude across {} on {}", duration_text(proof.elapsed),
                      listed(kinds), counted(hosts.size(), "host"), directory)};
}

LogLine stale_data_line(const Qualification& proof, const std::vector<Member>& members) {
  const Error stale{.category = Category::kStaleData, .rank = kRoot};
  return {
      LogLevel::kWarn,
      fmt::format("stale data in generation {}: a lock's next holder did not see what the last one wrote. {} "
                  "--require fresh-data makes this fatal.",
                  proof.generation, hint_for(stale, members))};
}

WorkRates rates_between(const Progress& before, const Progress& after) {
  const double seconds = (after.uptime - before.uptime).count();
  const auto rate = [&](std::uint64_t WorkCounts::*count) {
    const std::uint64_t from = (*before.work).*count;
    const std::uint64_t to = (*after.work).*count;
    return seconds > 0 && to > from ? static_cast<double>(to - from) / seconds : 0.0;
  };
  return {rate(&WorkCounts::runs), rate(&WorkCounts::generated), rate(&WorkCounts::corpus)};
}

std::string_view stop_text(StopReason reason) {
  switch (reason) {
    case StopReason::kIdle: return "no work is left";
    case StopReason::kLimit: return "reached its limit";
    case StopReason::kWallTimeout: return "reached its wall time";
    case StopReason::kSignal: return "stopped by a signal";
    case StopReason::kFailure: return "FAILED";
    case StopReason::kDone: break;
  }
  return "done";
}

std::string error_text(const Error& error) {
  return cause_text(name(error.category), error.lock_kind ? name(*error.lock_kind) : "", error.host,
                    error.generation.value_or(0), error.detail);
}

std::string closing_text(const Verdict& verdict, std::optional<WallTime> last_proved_at, WallTime now) {
  std::vector<std::string> parts{std::string(stop_text(verdict.stop_reason))};
  if (verdict.exit_code == kExitOk) {
    parts.push_back(verdict.cluster_lock_verified ? "locks verified across " + counted(verdict.hosts, "host")
                                                  : "locks NOT verified across hosts");
  } else if (last_proved_at) {
    parts.push_back(
        fmt::format("the last proof was {} ago", duration_text(std::chrono::abs(now - *last_proved_at))));
  }
  if (!verdict.masters.empty() && verdict.masters.front().metrics) {
    const std::uint64_t renewals = verdict.masters.front().metrics->successes;
    if (renewals > 0) parts.push_back(counted(renewals, "renewal") + " passed");
  }
  if (verdict.workers > 0) {
    parts.push_back(
        fmt::format("{} of {} acknowledged", verdict.workers_acked, counted(verdict.workers, "worker")));
  }
  return fmt::format("{}; exit {}", joined(parts, "; "), verdict.exit_code);
}

}  // namespace

LogLevel Reporter::Pace::level(WallTime now) {
  constexpr std::uint64_t kAlwaysShown = 5;
  constexpr Seconds kPause{10};
  if (shown_ >= kAlwaysShown && std::chrono::abs(now - last_shown_) < kPause) return LogLevel::kDebug;
  ++shown_;
  last_shown_ = now;
  return LogLevel::kInfo;
}

Reporter::Reporter(ReportContext context) : context_(std::move(context)) {}

Report Reporter::report(const Record& record, WallTime now) {
  Report report;
  std::visit([&](const auto& each) { this->tell(each, now, report); }, record);
  for (LogLine& line : report.lines) line.text = printable(line.text);
  report.record = record_json(record, context_, memory_, now);
  return report;
}

void Reporter::tell(const RenewalMetrics& metrics, WallTime /*now*/, Report& report) {
  if (metrics.generation > 0 || context_.explain) return;
  const std::string longest =
      metrics.maximum_interval > metrics.interval ? " to " + duration_text(metrics.maximum_interval) : "";
  report.lines.push_back({LogLevel::kInfo, fmt::format("renewing every {}{}, with a timeout of {}",
                                                       duration_text(metrics.interval), longest,
                                                       duration_text(metrics.timeout))});
}

void Reporter::tell(const Qualification& proof, WallTime now, Report& report) {
  if (proof.generation == 0) {
    memory_.members = proof.members;
    if (context_.explain) report.exhibit = lock_table(proof, context_.colour);
  }
  if (litmus_passed(proof)) memory_.last_proved_at = now;
  if (!proof.passed) {
    for (const LockCounts& counts : proof.locks) {
      if (const auto host = odd_host(counts, proof.errors, memory_.members))
        memory_.odd_hosts[counts.kind] = *host;
    }
    return;  // The verdict follows, and tells why.
  }

  if (proof.generation == 0) {
    report.lines.push_back(start_up_line(proof, context_.directory));
  } else {
    report.lines.push_back(
        {renewals_.level(now),
         fmt::format("renewal {} passed in {}{}", proof.generation, duration_text(proof.elapsed),
                     proof.synthetic_topology ? " (synthetic)" : "")});
  }
  if (!proof.data_coherent.value_or(true) && !std::exchange(warned_of_stale_data_, true)) {
    report.lines.push_back(stale_data_line(proof, memory_.members));
  }
}

void Reporter::tell(const Progress& progress, WallTime now, Report& report) {
  if (!progress.work) return;
  const std::optional<Progress> before = std::exchange(last_work_, progress);
  if (before) memory_.rates = rates_between(*before, progress);
  const auto pace = [&](double rate) { return before ? fmt::format(" (+{:.1f}/s)", rate) : ""; };
  const WorkCounts& work = *progress.work;
  report.lines.push_back(
      {progress_.level(now), fmt::format("{}{}, corpus {}{}, {}, {} busy", counted(work.runs, "run"),
                                         pace(memory_.rates.runs), work.corpus, pace(memory_.rates.corpus),
                                         findings_text(work), counted(work.busy_workers, "worker"))});
}

void Reporter::tell(const Verdict& verdict, WallTime now, Report& report) {
  if (verdict.work) {
    report.lines.push_back(
        {LogLevel::kInfo, fmt::format("campaign: {}, corpus {}, {}", counted(verdict.work->runs, "run"),
                                      verdict.work->corpus, findings_text(*verdict.work))});
  }
  if (!verdict.errors.empty()) {
    const Error& cause = verdict.errors.front();
    const std::size_t others = verdict.errors.size() - 1;
    const std::string more = others == 0 ? "" : fmt::format(" (and {} more in the verdict)", others);
    report.lines.push_back({LogLevel::kError, "cause: " + error_text(cause) + more});
    report.lines.push_back(
        {LogLevel::kError, "cure: " + hint_for(cause, memory_.members, memory_.odd_hosts)});
  }
  report.lines.push_back({verdict.exit_code == kExitOk ? LogLevel::kInfo : LogLevel::kError,
                          closing_text(verdict, memory_.last_proved_at, now)});
}

}  // namespace mpid
