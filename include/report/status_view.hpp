// What `status` shows of a start: to people, to scripts and to Prometheus. `now` is in seconds since 1970.
#pragma once

#include <string>

#include "report/start_summary.hpp"

namespace mpid {

std::string status_text(const StartSummary& start, Seconds now, bool colour);
std::string status_json(const StartSummary& start, Seconds now);
/// Every sample is labelled with `file`, so that one collector can serve many jobs.
std::string status_prometheus(const StartSummary& start, Seconds now, const std::string& file);

}  // namespace mpid
