// The jobs that files of records hold, as `status` lists them. `now` is in seconds since 1970.
#pragma once

#include <set>

#include "report/job_state.hpp"
#include "report/record_reader.hpp"

namespace mpid {

/// Starts that a view does not show.
struct OtherStarts {
  std::map<JobState, std::uint64_t> by_state{};
  std::uint64_t forgotten = 0;
  std::set<std::string> causes{};  ///< The categories of their failures.

  void add(const StartSummary& start, Seconds now);
  /// "5 other starts: 4 stopped, 1 failed (lock_lost)". Empty if there are none.
  [[nodiscard]] std::string text(std::string_view noun) const;
};

/// A job's latest start, or else a file that shows none.
struct ListedJob {
  std::string file{};
  std::optional<StartSummary> start{};
  std::string problem{};  ///< Why there is none.
  OtherStarts others{};
  bool shares_file = false;  ///< With another job of the list.
};

/// The start that began last, with all others of the file.
ListedJob last_job(const std::string& file, const RecordReader& records, Seconds now);

struct FileOfStarts {
  std::string file{};
  std::string problem{};  ///< Why it could not be read.
  std::list<RecordReader::Start> starts{};
  std::uint64_t forgotten = 0;
};

/// Each job once, the worst first.
std::vector<ListedJob> list_jobs(const std::vector<FileOfStarts>& files, Seconds now);

/// The name of its JobState, or "unreadable".
std::string_view state_name(const ListedJob& job, Seconds now);
int exit_code(const ListedJob& job, Seconds now);

}  // namespace mpid
