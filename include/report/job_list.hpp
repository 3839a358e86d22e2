// The jobs that files of records hold, as `status` lists them. `now` is in seconds since 1970.
#pragma once

#include "report/job_state.hpp"
#include "report/record_reader.hpp"

namespace mpid {

/// Starts that a view does not show.
struct OtherStarts {
  std::map<JobState, std::uint64_t> by_state{};
  std::uint64_t forgotten = 0;
  std::string last_failure{};  ///< Its category.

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
/// Each job, with its earlier starts.
std::vector<ListedJob> all_jobs(const std::string& file, const RecordReader& records, Seconds now);

/// Also drops a start's older records in a rotated file, if another file has newer ones.
void sort_worst_first(std::vector<ListedJob>& jobs, Seconds now);

/// The name of its JobState, or "unreadable".
std::string_view state_name(const ListedJob& job, Seconds now);
int exit_code(const ListedJob& job, Seconds now);

}  // namespace mpid
