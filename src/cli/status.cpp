#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <thread>

#include "base/ending.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/record_source.hpp"
#include "os/clock.hpp"
#include "report/status_view.hpp"
#include "report/wording.hpp"
#include "store/campaign_reader.hpp"

namespace mpid {
namespace {

constexpr std::chrono::milliseconds kFollowPause{250};

int refuse_status(const std::string& reason) {
  print_error(reason);
  return kExitUsage;
}

/// A label must name one file, whatever the working folder is.
std::string file_name(const Request& request, const std::string& file) {
  std::error_code ignored;
  return request.status.prometheus && file != "-" ? std::filesystem::absolute(file, ignored).string() : file;
}

void report_damage(const RecordReader& records, const std::string& file) {
  if (records.damaged() == 0) return;
  print_error(
      fmt::format("passed over {} in {}", counted(records.damaged(), "torn or damaged record"), file));
}

/// Returns the exit code.
int show_job(const Request& request, const ListedJob& job, Seconds now, std::string lead = "") {
  if (!job.start) print_error(job.problem);
  if (request.status.prometheus) {
    lead += status_prometheus({job}, now);
  } else if (job.start) {
    lead += request.json ? status_json(job, now) : status_text(job, now, wants_colour(STDOUT_FILENO));
  }
  return print_output(lead, exit_code(job, now));
}

/// Standard output has no place for them.
void warn_beside_json(const ListedJob& job, Seconds now) {
  if (!job.start) return;
  for (const std::string& warning : status_warnings(job, now)) print_error(warning);
}

int show_once(const Request& request, const std::string& path) {
  const std::string file = file_name(request, path);
  RecordSource source(path);
  const Io<Done> read = source.read(true);
  report_damage(source.records(), path);
  const Seconds now = since_1970();
  const ListedJob job =
      read ? last_job(file, source.records(), now) : ListedJob{.file = file, .problem = read.error().text()};
  if (request.json) warn_beside_json(job, now);
  return show_job(request, job, now);
}

int follow(const Request& request, const std::string& file) {
  constexpr std::string_view kClearScreen = "\x1b[H\x1b[J";
  const bool redraw = !request.json && is_terminal(STDOUT_FILENO);
  RecordSource source(file);
  std::optional<std::pair<Seconds, JobState>> shown;
  bool announced = false;
  for (;; std::this_thread::sleep_for(kFollowPause)) {
    // A job that waits in the queue has written no file yet, and rotation takes one away for a moment.
    if (const Io<Done> read = source.read(false); !read && read.error().number != ENOENT)
      return refuse_status(read.error().text());
    const RecordReader& records = source.records();
    if (source.ended()) report_damage(records, file);
    if (records.starts().empty() && !source.ended()) {
      if (!std::exchange(announced, true)) print_error("waiting for records in " + file);
      continue;
    }
    const Seconds now = since_1970();
    const ListedJob job = last_job(file, records, now);
    if (!job.start) return refuse_status(job.problem);
    const StartSummary& start = *job.start;
    const std::pair latest(start.last_heard_at, job_state(start, now));
    const bool last = source.ended() || start.ending || latest.second == JobState::kSilent ||
                      now > start.last_heard_at + kSilenceLimit;
    if (!last && !redraw && shown == latest) continue;
    if (request.json && !shown) warn_beside_json(job, now);
    const int code = show_job(request, job, now,
                              std::string(redraw                   ? kClearScreen
                                          : shown && !request.json ? "\n"
                                                                   : ""));
    if (last || code == kExitFailure) return code;
    shown = latest;
  }
}

int show_list(const Request& request) {
  std::vector<FileOfStarts> files;
  std::set<std::string> seen;
  for (const std::string& path : request.status.files) {
    const std::string file = file_name(request, path);
    if (!seen.insert(file).second) continue;
    RecordSource source(path);
    const Io<Done> read = source.read(true);
    const RecordReader& records = source.records();
    report_damage(records, path);
    files.push_back(read ? FileOfStarts{file, "", records.starts(), records.forgotten()}
                         : FileOfStarts{file, read.error().text()});
  }
  const Seconds now = since_1970();
  const std::vector<ListedJob> jobs = list_jobs(files, now);
  return print_output(request.status.prometheus ? status_prometheus(jobs, now)
                      : request.json            ? job_list_json(jobs, now)
                                                : job_table(jobs, now, wants_colour(STDOUT_FILENO)),
                      exit_code(jobs.front(), now));
}

int show_campaign(const Request& request, const std::string& folder) {
  const Result<CampaignState, std::string> state = read_campaign(folder);
  if (!state) return refuse_status(state.error());
  if (request.status.follow || request.status.prometheus)
    return refuse_status(
        "--follow and --prometheus need the job's records: its --metrics file, or its batch log");
  return print_output(
      request.json ? campaign_json(*state) : campaign_text(*state, since_1970(), wants_colour(STDOUT_FILENO)),
      kExitOk);
}

}  // namespace

int show_status(const Request& request) {
  if (request.status.lists_jobs()) return show_list(request);
  const std::string& path = request.status.files.front();
  if (std::error_code missing; path != "-" && std::filesystem::is_directory(path, missing))
    return show_campaign(request, path);
  return request.status.follow ? follow(request, path) : show_once(request, path);
}

}  // namespace mpid
