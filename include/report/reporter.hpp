// Turns what the root has to tell into a record for programs and lines for people.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/log_line.hpp"
#include "base/time.hpp"
#include "proof/records.hpp"
#include "report/record_json.hpp"

namespace mpid {

struct Report {
  std::string record;          ///< One line of JSON, without its line break.
  std::vector<LogLine> lines;  ///< For the log, which adds a time and a level to each.
  std::string exhibit;  ///< Whole lines for standard error, as they are, to go before `lines`: a table.
};

/// It remembers what later records refer to: the mounts for hints, the last proof, the last counts for rates.
class Reporter {
 public:
  explicit Reporter(ReportContext context);

  Report report(const Record& record, WallTime now);

 private:
  /// Keeps a recurring line from flooding the log: after the first few, most of them become debug lines.
  class Pace {
   public:
    LogLevel level(WallTime now);

   private:
    std::uint64_t shown_ = 0;
    WallTime last_shown_{};
  };

  void tell(const RenewalMetrics& metrics, WallTime now, Report& report);
  void tell(const Qualification& proof, WallTime now, Report& report);
  void tell(const Progress& progress, WallTime now, Report& report);
  void tell(const Verdict& verdict, WallTime now, Report& report);

  ReportContext context_;
  ReportMemory memory_;
  std::optional<Progress> last_work_;
  Pace renewals_;
  Pace progress_;
  bool warned_of_stale_data_ = false;
};

}  // namespace mpid
