#include <fmt/ranges.h>

#include <algorithm>

#include "report/coverage_plot.hpp"
#include "report/job_state.hpp"
#include "report/status_view.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

constexpr std::size_t kLongestHostsCell = 24;
constexpr const char* kStaleDataWarning = "a lock's next holder read stale content";

/// The reader's clock may be a little behind that of rank 0.
std::string ago(Seconds then, Seconds now) {
  return duration_text(std::max(now - then, Seconds::zero())) + " ago";
}

std::string when(Seconds then, const StartSummary& start, Seconds now) {
  return clock_lead(start, now) ? "at " + utc_text(then) : ago(then, now);
}

std::string proof_scope(const StartSummary& start) {
  if (!start.witness.empty()) return "against the witness on " + start.witness;
  return "across " + (start.hosts > 0 ? counted(start.hosts, "host") : "hosts");
}

std::string_view why_unverified(const StartSummary& start) {
  if (start.verified) return "the job lives, but its proof is overdue";
  if (!start.witness.empty()) return "running on one host, and no witness has testified since its last proof";
  if (start.synthetic) return "running, but its hosts share one mount, as in a rehearsal";
  if (start.generation) return "running on one host, which proves nothing about locks";
  return "running, but it has passed no proof";
}

Styled state_line(const StartSummary& start, Seconds now) {
  const std::string heard = when(start.last_heard_at, start, now);
  switch (job_state(start, now)) {
    case JobState::kRunning: return {"RUNNING: locks verified " + proof_scope(start), Tone::kGood};
    case JobState::kStopped:
      return {fmt::format("STOPPED as planned {} ({}); locks were {}verified {}", heard,
                          start.ending->stop_reason, start.verified ? "" : "NOT ",
                          start.verified && !start.witness.empty() ? proof_scope(start) : "across hosts"),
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
  if (!due) return start.hosts > 0 ? "none is planned" : "";
  return *due > now ? "in " + duration_text(*due - now) : "was due " + ago(*due, now);
}

std::string proof_times_text(const std::vector<double>& seconds) {
  std::vector<double> sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  return fmt::format("{}  median {}, longest {}", sparkline(seconds, sorted.back()),
                     duration_text(Seconds(sorted[sorted.size() / 2])),
                     duration_text(Seconds(sorted.back())));
}

std::string clock_warning(const StartSummary& start, Seconds now) {
  const std::optional<Seconds> lead = clock_lead(start, now);
  if (!lead) return "";
  return fmt::format("its clock is at least {} ahead of this host's, so it may have died unnoticed",
                     duration_text(*lead));
}

std::string row_note(const ListedJob& job, Seconds now) {
  const StartSummary& start = job.start.value();
  const JobState state = job_state(start, now);
  std::vector<std::string> notes{clock_warning(start, now)};
  if (const auto& cause = start.cause) {
    notes.push_back(
        cause_text(cause->category, cause->lock_kind, cause->host, cause->generation, cause->detail));
  } else if (state == JobState::kUnverified) {
    notes.emplace_back(why_unverified(start));
  } else if (state == JobState::kSilent) {
    notes.push_back("last heard " + ago(start.last_heard_at, now));
  } else {
    notes.push_back(start.verified ? "verified " + proof_scope(start) : "NOT verified across hosts");
  }
  if (!start.data_coherent.value_or(true)) notes.emplace_back(kStaleDataWarning);
  notes.push_back(job.others.text("earlier start"));
  std::erase(notes, "");
  return fmt::to_string(fmt::join(notes, "; "));
}

std::vector<Styled> job_row(const ListedJob& job, Seconds now) {
  const std::string state(state_name(job, now));
  if (!job.start) return {{state, Tone::kBad}, {job.file}, {"-"}, {"-"}, {"-"}, {"-"}, {job.problem}};
  const StartSummary& start = *job.start;
  const auto or_dash = [](const std::string& text) { return Styled{text.empty() ? "-" : text}; };
  return {
      {state, state_line(start, now).tone},
      {job.file},
      or_dash(start.batch_job_id),
      or_dash(start.hosts > 1 && start.host_names.size() > kLongestHostsCell ? counted(start.hosts, "host")
                                                                             : start.host_names),
      or_dash(start.directory),
      or_dash(start.last_proved_at ? when(*start.last_proved_at, start, now) : ""),
      {row_note(job, now)}};
}

}  // namespace

std::vector<std::string> status_warnings(const ListedJob& job, Seconds now) {
  std::vector<std::string> warnings{clock_warning(job.start.value(), now)};
  if (job.others.by_state.size() > job.others.by_state.count(JobState::kStopped))
    warnings.push_back(
        fmt::format("the file has {}; `status --all` lists its jobs", job.others.text("other start")));
  std::erase(warnings, "");
  return warnings;
}

std::string job_table(const std::vector<ListedJob>& jobs, Seconds now, bool colour) {
  std::vector<std::vector<Styled>> rows(1);
  for (const char* heading : {"STATE", "FILE", "BATCH JOB", "HOSTS", "FOLDER", "LAST PROOF", "NOTE"})
    rows.front().push_back({heading, Tone::kHeading});
  for (const ListedJob& job : jobs) rows.push_back(job_row(job, now));
  return columns(rows, colour);
}

std::string status_text(const ListedJob& job, Seconds now, bool colour) {
  const StartSummary& start = job.start.value();
  std::vector<std::vector<Styled>> rows{{{"state", Tone::kHeading}, state_line(start, now)}};
  const auto add = [&](const char* label, const std::string& text, Tone tone = Tone::kPlain) {
    if (!text.empty()) rows.push_back({{label, Tone::kHeading}, {text, tone}});
  };
  if (const auto& cause = start.cause) {
    add("cause",
        cause_text(cause->category, cause->lock_kind, cause->host, cause->generation, cause->detail));
    add("cure", cause->hint);
  }
  for (const std::string& warning : status_warnings(job, now)) add("warning", warning, Tone::kDoubtful);
  add("folder", start.directory);
  add("batch job", start.batch_job_id);
  if (start.last_proved_at) {
    const bool names_it = start.generation && (start.witness.empty() || start.verified);
    add("last proof", when(*start.last_proved_at, start, now) +
                          (names_it ? fmt::format(", number {}", *start.generation) : ""));
    if (!start.ending && !start.proof_failed) add("next proof", next_proof_text(start, now));
  }
  if (!start.proof_seconds.empty()) add("proof times", proof_times_text(start.proof_seconds));
  if (!start.data_coherent.value_or(true)) add("warning", kStaleDataWarning, Tone::kDoubtful);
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
