// What `status` shows of jobs: to people, to scripts and to Prometheus. `now` is in seconds since 1970.
#pragma once

#include "report/job_list.hpp"

namespace mpid {

/// These three need a job that has a start.
std::string status_text(const ListedJob& job, Seconds now, bool colour);
std::string status_json(const ListedJob& job, Seconds now);
/// What may make its state misleading. The JSON has no field for that.
std::vector<std::string> status_warnings(const ListedJob& job, Seconds now);

/// These two need a list that is sorted, and not empty.
std::string job_table(const std::vector<ListedJob>& jobs, Seconds now, bool colour);
std::string job_list_json(const std::vector<ListedJob>& jobs, Seconds now);

/// Every sample is labelled with its job's `file`, so that one collector can serve many.
std::string status_prometheus(const std::vector<ListedJob>& jobs, Seconds now);

}  // namespace mpid
