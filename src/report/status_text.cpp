#include <fmt/core.h>

#include <algorithm>

#include "report/coverage_plot.hpp"
#include "report/job_state.hpp"
#include "report/status_view.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

/// The reader's clock may be a little behind that of rank 0.
std::string ago(Seconds then, Seconds now) {
  return duration_text(std::max(now - then, Seconds::zero())) + " ago";
}

std::string_view why_unverified(const StartSummary& start) {
  if (start.verified) return "the job lives, but its proof is overdue";
  if (start.synthetic) return "running, but its hosts share one mount, as in a rehearsal";
  if (start.generation) return "running on one host, which proves nothing about locks";
  return "running, but it has passed no proof";
}

Styled state_line(const StartSummary& start, Seconds now) {
  const std::string heard = ago(start.last_heard_at, now);
  switch (job_state(start, now)) {
    case JobState::kRunning:
      return {"RUNNING: locks verified across " + counted(start.hosts, "host"), Tone::kGood};
    case JobState::kStopped:
      return {fmt::format("STOPPED as planned {} ({}); locks were {}verified across hosts", heard,
                          start.ending->stop_reason, start.verified ? "" : "NOT "),
              start.verified ? Tone::kGood : Tone::kDoubtful};
    case JobState::kFailed:
      return {fmt::format("FAILED {}, {}", heard,
                          start.ending ? fmt::format("exit {}", start.ending->exit_code) : "no verdict yet"),
              Tone::kBad};
    case JobState::kSilent:
      return {fmt::format("SILENT: last heard {}, and no verdict; it was killed, or it hangs", heard),
              Tone::kBad};
    case JobState::kUnverified: break;
  }
  return {fmt::format("UNVERIFIED: {}", why_unverified(start)), Tone::kDoubtful};
}

std::string next_proof_text(const StartSummary& start, Seconds now) {
  const std::optional<Seconds> due = next_proof_at(start);
  if (!due) return "none: renewal is off";
  return *due > now ? "in " + duration_text(*due - now) : "was due " + ago(*due, now);
}

std::string proof_times_text(const std::vector<double>& seconds) {
  std::vector<double> sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  return fmt::format("{}  median {}, longest {}", sparkline(seconds, sorted.back()),
                     duration_text(Seconds(sorted[sorted.size() / 2])),
                     duration_text(Seconds(sorted.back())));
}

}  // namespace

std::string status_text(const StartSummary& start, Seconds now, bool colour) {
  std::vector<std::vector<Styled>> rows{{{"state", Tone::kHeading}, state_line(start, now)}};
  const auto add = [&](const char* label, const std::string& text, Tone tone = Tone::kPlain) {
    if (!text.empty()) rows.push_back({{label, Tone::kHeading}, {text, tone}});
  };
  if (const auto& cause = start.cause) {
    add("cause",
        cause_text(cause->category, cause->lock_kind, cause->host, cause->generation, cause->detail));
    add("cure", cause->hint);
  }
  add("folder", start.directory);
  add("batch job", start.batch_job_id);
  if (start.last_proved_at) {
    add("last proof", ago(*start.last_proved_at, now) +
                          (start.generation ? fmt::format(", generation {}", *start.generation) : ""));
    if (!start.ending && !start.proof_failed) add("next proof", next_proof_text(start, now));
  }
  if (!start.proof_seconds.empty()) add("proof times", proof_times_text(start.proof_seconds));
  if (!start.data_coherent.value_or(true)) {
    add("warning", "a lock's next holder read stale content", Tone::kDoubtful);
  }
  if (const auto& work = start.work) {
    const std::string rate_text = start.ending ? ""
                                               : fmt::format(" ({:.1f}/s, {} busy)", start.runs_per_second,
                                                             counted(work->busy_workers, "worker"));
    add("campaign", fmt::format("{}{}, corpus {}, {}", counted(work->runs, "run"), rate_text, work->corpus,
                                findings_text(*work)));
  }
  if (const auto& coverage = start.coverage) {
    const auto& found_at = coverage->last_find_at;
    add("coverage", coverage_text(coverage->edges, found_at ? std::optional(now - *found_at) : std::nullopt));
    add("over time", coverage_plot(coverage->edges_over_time, coverage->uptime));
  }
  if (start.afl_sync) add("AFL++", sync_text(start.afl_sync->imported, start.afl_sync->exported));
  return columns(rows, colour);
}

}  // namespace mpid
