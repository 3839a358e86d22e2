#include "report/reporter.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "report/audit_report.hpp"
#include "report/findings.hpp"
#include "report/guarantee_table.hpp"
#include "report/guard_news.hpp"
#include "report/hints.hpp"
#include "report/lock_table.hpp"
#include "report/suspect_host.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

bool litmus_passed(const Qualification& proof) {
  return proof.passed && std::any_of(proof.locks.begin(), proof.locks.end(),
                                     [](const LockCounts& counts) { return counts.passed; });
}

std::string against(const WitnessResult& result) {
  return "against the witness on " + result.testimony.value().card.host;
}

LogLine start_up_line(const Qualification& proof, const std::optional<WitnessResult>& witness,
                      const std::string& directory) {
  if (!litmus_passed(proof)) {
    return {
        LogLevel::kWarn,
        fmt::format("UNVERIFIED: the job has one host, so {} had a local probe only. Nothing is proved about "
                    "locks across hosts, and no later proof follows.",
                    directory)};
  }
  std::vector<std::string> kinds;
  kinds.reserve(proof.locks.size());
  for (const LockCounts& counts : proof.locks) kinds.emplace_back(name(counts.kind));
  if (witness) {
    return {LogLevel::kInfo,
            fmt::format("proved in {}: {} locks exclude {}, on {}; a witness shows nothing about data",
                        duration_text(proof.elapsed), listed(kinds), against(*witness), directory)};
  }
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

LogLine stale_data_line(const Qualification& proof, const HintContext& hints) {
  const Error stale{.category = Category::kStaleData, .rank = kRoot};
  return {LogLevel::kWarn,
          fmt::format("stale data in proof {}: a lock's next holder did not see what the last one wrote. {} "
                      "--require fresh-data makes this fatal.",
                      proof.generation, hint_for(stale, hints))};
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

/// The end of a line about a campaign's work.
std::string guidance_text(const WorkCounts& work) {
  std::string text;
  if (work.coverage) text += "; " + coverage_text(work.coverage->edges, work.coverage->since_last_find);
  if (work.exported) text += "; AFL++: " + sync_text(work.imported, *work.exported);
  return text;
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
  return cause_text(name(error.category), error.lock_kind && !error.guarantee ? name(*error.lock_kind) : "",
                    error.host, error.generation.value_or(0), error.detail);
}

}  // namespace

std::vector<std::string> Reporter::what_is_proved(const Verdict& verdict) const {
  if (!context_.audited.empty() && verdict.synthetic_topology) return {"a rehearsal proves nothing"};
  if (!context_.audited.empty())
    return {fmt::format("locks, and all that was required, hold in {}; see the report for each application",
                        counted(audits_.size(), "folder"))};
  if (memory_.last_proved_at && (verdict.closing_unfinished || (witness_ && !witness_->testimony))) {
    return {fmt::format("UNPROVED since {}: {}", utc_text(memory_.last_proved_at->time_since_epoch()),
                        verdict.closing_unfinished
                            ? "the closing proof did not finish within --shutdown-grace"
                            : "no witness has testified")};
  }
  std::vector<std::string> parts{"locks NOT verified across hosts"};
  if (verdict.cluster_lock_verified)
    parts = {"locks verified " +
             (witness_ ? against(*witness_) : "across " + counted(verdict.hosts, "host"))};
  if (warned_of_stale_data_) parts.emplace_back("but data under a lock was STALE");
  std::vector<std::string> safe;
  for (const Application application : context_.applications) {
    if (outcome_of(claims_of(application), start_up_) == Outcome::kHolds)
      safe.emplace_back(name(application));
  }
  if (!safe.empty()) parts.push_back("safe for " + listed(safe));
  if (context_.explain && context_.applications.empty())
    parts.emplace_back("no application was tested: see --for and audit");
  return parts;
}

std::string Reporter::closing_text(const Verdict& verdict, WallTime now) const {
  std::vector<std::string> parts{std::string(stop_text(verdict.stop_reason))};
  if (stopped_by_guard_ && verdict.stop_reason == StopReason::kSignal) parts = {"stopped by guard"};
  const bool about_the_folder = verdict.exit_code != kExitOk && verdict.exit_code != kExitUsage;
  if (about_the_folder) parts.front() += " in " + memory_.hints.directory;
  if (verdict.exit_code == kExitOk) {
    std::ranges::move(what_is_proved(verdict), std::back_inserter(parts));
  } else if (memory_.last_proved_at) {
    parts.push_back(fmt::format("the last proof was {} ago",
                                duration_text(std::chrono::abs(now - *memory_.last_proved_at))));
  }
  if (!verdict.masters.empty() && verdict.masters.front().metrics) {
    const std::uint64_t renewals = verdict.masters.front().metrics->successes;
    if (renewals > 0) parts.push_back(counted(renewals, "later proof") + " passed");
  }
  if (verdict.workers > 0) {
    parts.push_back(
        fmt::format("{} of {} acknowledged", verdict.workers_acked, counted(verdict.workers, "worker")));
  }
  return fmt::format("{}; exit {}", fmt::join(parts, "; "), verdict.exit_code);
}

LogLevel Reporter::LogThrottle::level(WallTime now) {
  constexpr std::uint64_t kAlwaysShown = 5;
  constexpr Seconds kPause{10};
  if (shown_ >= kAlwaysShown && std::chrono::abs(now - last_shown_) < kPause) return LogLevel::kDebug;
  ++shown_;
  last_shown_ = now;
  return LogLevel::kInfo;
}

Reporter::Reporter(ReportContext context)
    : context_(std::move(context)),
      memory_{.hints = {.directory = context_.directory,
                        .scratch = context_.scratch,
                        .afl_sync = context_.afl_sync,
                        .witness_would_do = context_.witness_would_do,
                        .mpi = context_.mpi}} {}

Rendered Reporter::render(const Record& record, WallTime now) {
  Rendered rendered;
  std::visit([&](const auto& each) { this->describe(each, now, rendered); }, record);
  for (LogLine& line : rendered.lines) line.text = printable(line.text);
  if (const auto* news = std::get_if<GuardNews>(&record)) {
    rendered.record = news_line(*news);
    stopped_by_guard_ = news->at_guards_order;
  } else if (context_.audited.empty()) {
    rendered.record = record_json(record, context_, memory_, now);
  } else if (const auto* verdict = std::get_if<Verdict>(&record)) {
    rendered.record = context_.audit_as_json ? audit_json(audits_, *verdict, context_, now)
                                             : audit_text(audits_, context_, now);
  }
  return rendered;
}

void Reporter::describe(const RenewalMetrics& metrics, WallTime /*now*/, Rendered& rendered) {
  if (metrics.generation > 0 || context_.explain) return;
  const std::string longest =
      metrics.maximum_interval > metrics.interval ? " to " + duration_text(metrics.maximum_interval) : "";
  rendered.lines.push_back({LogLevel::kInfo, fmt::format("proving again every {}{}, with a timeout of {}",
                                                         duration_text(metrics.interval), longest,
                                                         duration_text(metrics.timeout))});
}

void Reporter::describe(const Qualification& proof, WallTime now, Rendered& rendered) {
  if (proof.generation == 0) {
    memory_.hints.members = proof.members;
    start_up_ = proof.assessments;
    if (context_.explain) {
      rendered.table = lock_table(proof, context_.colour) +
                       check_guarantees(start_up_, context_.locks, context_.applications, context_.colour);
    }
  }
  if (litmus_passed(proof)) memory_.last_proved_at = now;
  if (!proof.passed) {
    for (const LockCounts& counts : proof.locks) {
      if (const auto host = suspect_host(counts, proof.errors, memory_.hints.members))
        memory_.hints.suspect_hosts[counts.kind] = *host;
    }
    return;  // The verdict follows, and tells why.
  }

  if (proof.generation == 0) {
    rendered.lines.push_back(start_up_line(proof, witness_, context_.directory));
  } else if (!witness_ || witness_->testimony) {
    rendered.lines.push_back(
        {renewals_.level(now),
         fmt::format("proof {} passed in {}{}", proof.generation, duration_text(proof.elapsed),
                     proof.synthetic_topology ? " (synthetic)" : "")});
  }
  if (!proof.data_coherent.value_or(true) && !std::exchange(warned_of_stale_data_, true)) {
    rendered.lines.push_back(stale_data_line(proof, memory_.hints));
  }
}

void Reporter::describe(const GuaranteeResults& results, WallTime now, Rendered& rendered) {
  if (!results.members.empty()) memory_.hints.members = results.members;
  for (const Application application : context_.applications) {
    const Outcome outcome = outcome_of(claims_of(application), results.assessments);
    if (outcome != Outcome::kFails && results.generation > 0) continue;
    constexpr std::array kVerdicts{"is safe", "is not proved safe", "is NOT safe"};
    constexpr std::array kLevels{LogLevel::kInfo, LogLevel::kWarn, LogLevel::kError};
    const auto index = static_cast<std::size_t>(outcome);
    const std::string obstacles = obstacles_text(application, results.assessments);
    rendered.lines.push_back(
        {kLevels.at(index), fmt::format("{} {} in {}{}{}", name(application), kVerdicts.at(index),
                                        context_.directory, obstacles.empty() ? "" : ": ", obstacles)});
  }
  for (const auto& [claim, example, hosts] : findings_of(results.assessments)) {
    if (results.generation == 0 || example.rank)
      continue;  // Those end the job, and the verdict tells of them.
    rendered.lines.push_back({undecided_.level(now) == LogLevel::kInfo ? LogLevel::kWarn : LogLevel::kDebug,
                              fmt::format("proof {} left {} undecided: {}", results.generation,
                                          mpid::describe(claim), example.detail)});
  }
}

void Reporter::describe(const WitnessResult& result, WallTime now, Rendered& rendered) {
  const bool was_undecided = witness_ && !witness_->testimony;
  witness_ = result;
  if (result.outcome == Outcome::kFails) memory_.hints.witness_host = result.testimony.value().card.host;
  if (result.outcome == Outcome::kHolds && was_undecided)
    rendered.lines.push_back({LogLevel::kInfo, "locks are verified again, " + against(result)});
  if (result.obstacles.empty() || (result.renewals && result.renewals->failures > 0)) return;
  const std::string lead = result.testimony ? fmt::format("in proof {}", result.generation)
                           : result.generation == 0
                               ? "no proof by witness"
                               : fmt::format("UNVERIFIED in proof {}", result.generation);
  rendered.lines.push_back({undecided_.level(now) == LogLevel::kInfo ? LogLevel::kWarn : LogLevel::kDebug,
                            fmt::format("{}: {}", lead, fmt::join(result.obstacles, "; "))});
}

void Reporter::describe(const AuditStep& step, WallTime /*now*/, Rendered& rendered) const {
  const auto& [claim, outcome, errors, elapsed] = step.assessment;
  rendered.lines.push_back({LogLevel::kInfo, fmt::format("{}: {} {}", context_.audited.at(step.folder),
                                                         mpid::describe(claim), verb_for(claim, outcome))});
}

void Reporter::describe(const FolderAudit& audit, WallTime /*now*/, Rendered& rendered) {
  const std::string& directory = context_.audited.at(audit.folder);
  rendered.lines.push_back(
      {LogLevel::kInfo, fmt::format("{}: audited in {}", directory, duration_text(audit.elapsed))});
  if (audit.scratch_left)
    rendered.lines.push_back({LogLevel::kWarn, "a scratch folder may be left in " + directory});
  // The verdict's cause is that of the first folder that fails.
  if (std::ranges::all_of(audits_, [](const FolderAudit& each) { return each.errors.empty(); }))
    memory_.hints = {directory, audit.members};
  audits_.push_back(audit);
}

void Reporter::describe(const Progress& progress, WallTime now, Rendered& rendered) {
  if (!progress.work) return;
  const std::optional<Progress> before = std::exchange(last_work_, progress);
  if (before) memory_.rates = rates_between(*before, progress);
  const auto rate_text = [&](double rate) { return before ? fmt::format(" (+{:.1f}/s)", rate) : ""; };
  const WorkCounts& work = *progress.work;
  rendered.lines.push_back(
      {progress_.level(now),
       fmt::format("{}{}, corpus {}{}, {}, {} busy{}", counted(work.runs, "run"),
                   rate_text(memory_.rates.runs), work.corpus, rate_text(memory_.rates.corpus),
                   findings_text(work), counted(work.busy_workers, "worker"), guidance_text(work))});
}

void Reporter::describe(const GuidanceProgress& progress, WallTime /*now*/, Rendered& /*rendered*/) {
  const std::optional<CoverageCounts>& coverage = progress.work.coverage;
  if (coverage && (memory_.coverage.empty() || memory_.coverage.back().edges != coverage->edges))
    memory_.coverage.push_back({progress.uptime, coverage->edges});
}

void Reporter::describe(const CampaignSummary& summary, WallTime /*now*/, Rendered& rendered) {
  if (summary.retired_hosts.empty()) return;
  rendered.lines.push_back(
      {LogLevel::kWarn, fmt::format("the target did not work on {}: {} retired, and no input lost",
                                    host_ranges({summary.retired_hosts.begin(), summary.retired_hosts.end()}),
                                    counted(summary.work.retired_workers, "worker"))});
}

void Reporter::describe(const Verdict& verdict, WallTime now, Rendered& rendered) {
  if (verdict.work) {
    rendered.lines.push_back(
        {LogLevel::kInfo,
         fmt::format("campaign: {}, corpus {}, {}{}", counted(verdict.work->runs, "run"),
                     verdict.work->corpus, findings_text(*verdict.work), guidance_text(*verdict.work))});
  }
  if (!verdict.errors.empty()) {
    const Error& cause = verdict.errors.front();
    const std::size_t others = verdict.errors.size() - 1;
    const std::string more = others == 0 ? "" : fmt::format(" (and {} more in the verdict)", others);
    rendered.lines.push_back({LogLevel::kError, "cause: " + error_text(cause) + more});
    rendered.lines.push_back({LogLevel::kError, "cure: " + hint_for(cause, memory_.hints)});
  }
  const bool lapsed = verdict.closing_unfinished || (witness_ && !witness_->testimony);
  const LogLevel planned = lapsed ? LogLevel::kWarn : LogLevel::kInfo;
  rendered.lines.push_back(
      {verdict.exit_code == kExitOk ? planned : LogLevel::kError, closing_text(verdict, now)});
}

}  // namespace mpid
