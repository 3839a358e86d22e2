#include "report/job_list.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/ending.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

ListedJob listed_job(const std::string& file, const StartSummary* start) {
  if (start == nullptr) {
    return {
        .file = file,
        .problem = fmt::format("{} holds no whole record of a job. Records are UTF-8 JSON Lines, and go to "
                               "the job's --metrics file, or else, except under guard, its standard output.",
                               file)};
  }
  if (start->unknown_schema.empty()) return {file, *start};
  return {.file = file,
          .problem = fmt::format("{} has a {} record, which needs a later release of symcc-mpid", file,
                                 start->unknown_schema)};
}

/// Rotation leaves a start in two files, of which the older would show it as silent.
using NewestCopies = std::map<std::string, const StartSummary*>;

NewestCopies newest_copies(const std::vector<FileOfStarts>& files) {
  const auto age = [](const StartSummary& start) {
    return std::pair(start.ending.has_value(), start.last_heard_at);
  };
  NewestCopies newest;
  for (const FileOfStarts& file : files) {
    for (const RecordReader::Start& start : file.starts) {
      const StartSummary*& known = newest[start.summary.id];
      if (known == nullptr || age(start.summary) > age(*known)) known = &start.summary;
    }
  }
  return newest;
}

/// A failure may leave the list only for a restart of the same service. The tasks of an array may share a
/// batch job id, and one that passes must not hide one that has failed.
bool can_be_replaced(const StartSummary& start, Seconds now) {
  const JobState state = job_state(start, now);
  return state == JobState::kStopped ||
         (start.batch_job_id.empty() && (state == JobState::kFailed || state == JobState::kSilent));
}

/// Which starts have been followed by another of their job: one with the same batch job id, DIR and hosts,
/// whose start-up proof comes after their last record in a file.
class Restarts {
 public:
  void find_in(const FileOfStarts& file, const NewestCopies& newest, Seconds now) {
    std::map<std::tuple<std::string, std::string, std::string>, const RecordReader::Start*> last_of_job;
    for (auto start = file.starts.rbegin(); start != file.starts.rend(); ++start) {
      const StartSummary& own = start->summary;
      const RecordReader::Start& last =
          *last_of_job.try_emplace({own.batch_job_id, own.directory, own.host_names}, &*start).first->second;
      if (last.start_up_record > start->last_record && can_be_replaced(*newest.at(own.id), now) &&
          latest(last.summary.id) != own.id)
        successors_.emplace(own.id, last.summary.id);
    }
  }

  [[nodiscard]] std::string latest(std::string id) const {
    while (successors_.contains(id)) id = successors_.at(id);
    return id;
  }

 private:
  std::map<std::string, std::string> successors_;
};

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
  if (start.cause) causes.insert(start.cause->category);
}

std::string OtherStarts::text(std::string_view noun) const {
  std::uint64_t all = forgotten;
  std::vector<std::string> parts;
  for (const auto& [state, count] : by_state) {
    all += count;
    const bool has_cause = state == JobState::kFailed && !causes.empty();
    parts.push_back(fmt::format("{} {}{}", count, name(state),
                                has_cause ? fmt::format(" ({})", fmt::join(causes, ", ")) : ""));
  }
  if (forgotten > 0) parts.push_back(fmt::format("{} too old to keep", forgotten));
  return all == 0 ? "" : fmt::format("{}: {}", counted(all, noun), fmt::join(parts, ", "));
}

ListedJob last_job(const std::string& file, const RecordReader& records, Seconds now) {
  ListedJob job = listed_job(file, records.last_start());
  job.others.forgotten = records.forgotten();
  for (const RecordReader::Start& start : records.starts()) {
    if (&start.summary != records.last_start()) job.others.add(start.summary, now);
  }
  return job;
}

std::vector<ListedJob> list_jobs(const std::vector<FileOfStarts>& files, Seconds now) {
  const NewestCopies newest = newest_copies(files);
  Restarts restarts;
  for (const FileOfStarts& file : files) restarts.find_in(file, newest, now);
  std::map<std::string, OtherStarts> earlier;
  for (const auto& [id, start] : newest) {
    if (const std::string latest = restarts.latest(id); latest != id) earlier[latest].add(*start, now);
  }

  std::vector<ListedJob> jobs;
  for (const FileOfStarts& file : files) {
    if (file.starts.empty())
      jobs.push_back(file.problem.empty() ? listed_job(file.file, nullptr)
                                          : ListedJob{.file = file.file, .problem = file.problem});
    const std::size_t first = jobs.size();
    for (const RecordReader::Start& start : file.starts) {
      const std::string& id = start.summary.id;
      if (newest.at(id) != &start.summary || restarts.latest(id) != id) continue;
      jobs.push_back(listed_job(file.file, &start.summary));
      jobs.back().others = earlier[id];
    }
    if (jobs.size() > first) jobs[first].others.forgotten = file.forgotten;
    for (std::size_t index = first; index < jobs.size(); ++index)
      jobs[index].shares_file = jobs.size() > first + 1;
  }
  std::ranges::stable_sort(jobs, {}, [&](const ListedJob& job) { return standing(job, now); });
  return jobs;
}

std::string_view state_name(const ListedJob& job, Seconds now) {
  return job.start ? name(job_state(*job.start, now)) : "unreadable";
}

int exit_code(const ListedJob& job, Seconds now) {
  return job.start ? exit_code(job_state(*job.start, now)) : kExitUsage;
}

}  // namespace mpid
