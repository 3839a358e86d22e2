// Renders each of the root's records twice: as JSON for programs, and as log lines for people.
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

struct Rendered {
  std::string
      record;  ///< One line of JSON or the report of an audit, without the last line break. May be empty.
  std::vector<LogLine> lines;  ///< For the log, which adds a time and a level to each.
  std::string table;           ///< Written to standard error unchanged, before `lines`. Usually empty.
};

/// It remembers what later records refer to: the mounts for hints, the last proof, the last counts for rates.
class Reporter {
 public:
  explicit Reporter(ReportContext context);

  Rendered render(const Record& record, WallTime now);

 private:
  /// Keeps a recurring line from flooding the log: after the first few, most of them become debug lines.
  class LogThrottle {
   public:
    LogLevel level(WallTime now);

   private:
    std::uint64_t shown_ = 0;
    WallTime last_shown_{};
  };

  void describe(const RenewalMetrics& metrics, WallTime now, Rendered& rendered);
  void describe(const Qualification& proof, WallTime now, Rendered& rendered);
  void describe(const Progress& progress, WallTime now, Rendered& rendered);
  void describe(const Verdict& verdict, WallTime now, Rendered& rendered);
  void describe(const GuaranteeResults& results, WallTime now, Rendered& rendered);
  void describe(const WitnessResult& result, WallTime now, Rendered& rendered);
  void describe(const AuditStep& step, WallTime now, Rendered& rendered) const;
  void describe(const FolderAudit& audit, WallTime now, Rendered& rendered);
  void describe(const GuidanceProgress& progress, WallTime now, Rendered& rendered);
  static void describe(const CampaignSummary& summary, WallTime now, Rendered& rendered);
  static void describe(const GuardNews& /*news*/, WallTime /*now*/, Rendered& /*rendered*/) {}
  [[nodiscard]] std::string closing_text(const Verdict& verdict, WallTime now) const;
  [[nodiscard]] std::vector<std::string> what_is_proved(const Verdict& verdict) const;

  ReportContext context_;
  ReportMemory memory_;
  std::optional<Progress> last_work_;
  LogThrottle renewals_;
  LogThrottle progress_;
  LogThrottle undecided_;
  std::optional<WitnessResult> witness_;  // The latest.
  bool warned_of_stale_data_ = false;
  bool stopped_by_guard_ = false;
  std::vector<Assessment> start_up_;
  std::vector<FolderAudit> audits_;
};

}  // namespace mpid
