// Rank 0's records: one whole line at a time, and the verdict last, even if their usual place has failed.
#pragma once

#include <optional>
#include <string>

#include "node/log.hpp"
#include "node/outlet.hpp"
#include "report/reporter.hpp"

namespace mpid {

class Recorder {
 public:
  /// `path` is empty for standard output. A write that takes longer than `patience` fails the job.
  Recorder(ReportContext context, std::string path, Seconds patience, Log& log);

  void emit(const Record& record);
  void forgive(Seconds suspension) { outlet_.forgive(suspension); }
  /// Gives the failure of the output, once.
  std::optional<Error> take_trouble();
  /// Waits for all that is under way, such as the opening of the file.
  std::optional<Error> flush(Seconds limit);
  /// Returns the exit code, which a verdict that cannot be written turns into a failure's.
  int pronounce(Verdict verdict);

 private:
  void write(const std::string& line);
  void tell(Report report);

  Reporter reporter_;
  std::string path_;
  Seconds patience_;
  Log& log_;
  bool broken_ = false;
  Descriptor file_;  // The outlet's alone.
  Outlet outlet_;
  Outlet last_resort_;
};

}  // namespace mpid
