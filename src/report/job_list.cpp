#include "report/job_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/ending.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

ListedJob listed_job(const std::string& file, const StartSummary* start) {
  if (start == nullptr) {
    return {
        .file = file,
        .problem = fmt::format("{} holds no whole record of a job. Records are UTF-8 JSON Lines, and go to "
                               "the job's --metrics file, or else its standard output.",
                               file)};
  }
  if (start->unknown_schema.empty()) return {file, *start};
  return {.file = file,
          .problem = fmt::format("{} has a {} record, which needs a later release of symcc-mpid", file,
                                 start->unknown_schema)};
}

/// What the starts of one job have in common. One batch job may check each of its nodes on its own.
std::tuple<std::string, std::string, std::string> job_key(const StartSummary& start) {
  return {start.batch_job_id, start.directory, start.hosts == 1 ? start.first_host : ""};
}

bool is_over(const StartSummary& start, Seconds now) {
  const JobState state = job_state(start, now);
  return state != JobState::kRunning && state != JobState::kUnverified;
}

/// The lower, the worse.
int standing(const ListedJob& job, Seconds now) {
  if (!job.start) return 2;
  switch (job_state(*job.start, now)) {
    case JobState::kFailed: return 0;
    case JobState::kSilent: return 1;
    case JobState::kUnverified: return 3;
    case JobState::kRunning: return 5;
    case JobState::kStopped: break;
  }
  return job.start->verified ? 6 : 4;
}

}  // namespace

void OtherStarts::add(const StartSummary& start, Seconds now) {
  ++by_state[job_state(start, now)];
  if (start.cause && last_failure.empty()) last_failure = start.cause->category;
}

std::string OtherStarts::text(std::string_view noun) const {
  std::uint64_t all = forgotten;
  std::vector<std::string> parts;
  for (const auto& [state, count] : by_state) {
    all += count;
    const bool has_cause = state == JobState::kFailed && !last_failure.empty();
    parts.push_back(fmt::format("{} {}{}", count, name(state), has_cause ? " (" + last_failure + ")" : ""));
  }
  if (forgotten > 0) parts.push_back(fmt::format("{} too old to keep", forgotten));
  return all == 0 ? "" : fmt::format("{}: {}", counted(all, noun), fmt::join(parts, ", "));
}

ListedJob last_job(const std::string& file, const RecordReader& records, Seconds now) {
  ListedJob job = listed_job(file, records.last_start());
  job.others.forgotten = records.forgotten();
  for (auto start = records.starts().rbegin(); start != records.starts().rend(); ++start) {
    if (start != records.starts().rbegin()) job.others.add(start->summary, now);
  }
  return job;
}

// A start is an earlier one of a job if it is over, and that job began after its last record.
std::vector<ListedJob> all_jobs(const std::string& file, const RecordReader& records, Seconds now) {
  if (records.starts().empty()) return {listed_job(file, nullptr)};
  struct Latest {
    std::size_t job;
    std::uint64_t first_record;
  };
  std::map<decltype(job_key({})), Latest> latest;
  std::vector<ListedJob> jobs;
  for (auto start = records.starts().rbegin(); start != records.starts().rend(); ++start) {
    const StartSummary& summary = start->summary;
    const Latest& later =
        latest.try_emplace(job_key(summary), Latest{jobs.size(), start->first_record}).first->second;
    if (later.first_record > start->last_record && is_over(summary, now)) {
      jobs.at(later.job).others.add(summary, now);
    } else {
      jobs.push_back(listed_job(file, &summary));
    }
  }
  jobs.back().others.forgotten = records.forgotten();
  for (ListedJob& job : jobs) job.shares_file = jobs.size() > 1;
  std::ranges::reverse(jobs);
  return jobs;
}

void sort_worst_first(std::vector<ListedJob>& jobs, Seconds now) {
  std::map<std::string, Seconds> last_heard;
  for (const ListedJob& job : jobs) {
    if (job.start) last_heard[job.start->id] = std::max(last_heard[job.start->id], job.start->last_heard_at);
  }
  std::vector<ListedJob> kept;
  std::set<std::string> seen;
  for (ListedJob& job : jobs) {
    const bool newest = !job.start || (job.start->last_heard_at == last_heard.at(job.start->id) &&
                                       seen.insert(job.start->id).second);
    if (newest) kept.push_back(std::move(job));
  }
  jobs = std::move(kept);
  std::ranges::stable_sort(jobs, {}, [&](const ListedJob& job) { return standing(job, now); });
}

std::string_view state_name(const ListedJob& job, Seconds now) {
  return job.start ? name(job_state(*job.start, now)) : "unreadable";
}

int exit_code(const ListedJob& job, Seconds now) {
  return job.start ? exit_code(job_state(*job.start, now)) : kExitUsage;
}

}  // namespace mpid
