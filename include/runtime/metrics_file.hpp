// The file of --metrics. Log rotation may rename it or cut it short at any time. The records then go on under
// its name, after a recap of what a reader would otherwise miss.
#pragma once

#include "os/file.hpp"
#include "report/record_reader.hpp"

namespace mpid {

/// Its calls may block, so one worker makes them all.
class MetricsFile {
 public:
  /// Call `follow_rotation` this often, so that a new file is not empty for long.
  static constexpr Seconds kLookPeriod{1};

  explicit MetricsFile(std::string path) : path_(std::move(path)) {}

  Io<Done> open();
  /// Whole lines.
  Io<Done> append(std::string_view lines);
  /// If no new file can be opened, the records go on in the old one.
  Io<Done> follow_rotation();
  [[nodiscard]] Descriptor& descriptor() { return file_; }

 private:
  /// Empty if the file cannot be read.
  [[nodiscard]] std::string read_head() const;

  std::string path_;
  Descriptor file_;
  bool regular_ = false;
  off_t size_ = 0;    // At least.
  std::string head_;  // It tells a file that other jobs have filled again from one that has only grown.
  RecordReader written_;
};

}  // namespace mpid
