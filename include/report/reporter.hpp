// Turns what the root has to tell into a record for programs and lines for people.
#pragma once

#include <string>
#include <vector>

#include "base/digest.hpp"
#include "base/log_line.hpp"
#include "base/time.hpp"
#include "proof/records.hpp"

namespace mpid {

/// What stays the same through one start.
struct ReportContext {
  Epoch epoch{};
  std::string start_id{};
  std::string batch_job_id{};  ///< Empty outside a batch job.
  std::string directory{};
  bool explain = false;  ///< Draw the table of hosts against lock kinds, as `check` does.
  bool colour = false;
};

struct Report {
  std::string record;          ///< One line of JSON, without its line break.
  std::vector<LogLine> lines;  ///< For the log, which adds a time and a level to each.
  std::string exhibit;         ///< Whole lines for standard error, as they are: a table.
};

/// It remembers what later records refer to: the mounts for hints, the last proof, the last counts for rates.
class Reporter {
 public:
  explicit Reporter(ReportContext context);

  Report report(const Record& record, WallTime now);

 private:
  ReportContext context_;
};

}  // namespace mpid
