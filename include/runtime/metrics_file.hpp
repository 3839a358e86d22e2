// The file of --metrics. Log rotation may rename it or cut it short at any time. The records then go on under
// its name, after a recap of what a reader would otherwise miss.
#pragma once

#include "os/blocking_worker.hpp"
#include "os/file.hpp"
#include "report/record_reader.hpp"

namespace mpid {

/// Its calls may block, so one worker makes them all.
class MetricsFile {
 public:
  explicit MetricsFile(std::string path) : path_(std::move(path)) {}

  /// For the thread that gives the worker its jobs. It is true whenever `follow_rotation` should be one, so
  /// that a new file is not empty for long.
  bool look_due();

  Io<Done> open();
  /// Whole lines.
  Io<Done> append(std::string_view lines);
  /// If no new file can be opened, the records go on in the old one.
  Io<Done> follow_rotation();
  [[nodiscard]] Descriptor& descriptor() { return file_; }

 private:
  struct Shape {
    std::string identity{};
    off_t size = 0;
    std::string head{};  ///< It tells a file that other jobs have filled again from one that has only grown.
  };
  struct Look {
    Shape shape{};
    bool rotated = false;
    Descriptor new_file{};
  };

  static Look look(const std::string& path, const Shape& expected);
  Io<Done> write(std::string_view text);

  std::string path_;
  Instant next_look_at_{};
  Descriptor file_;
  bool regular_ = false;
  Shape shape_;  // As expected when the last look began.
  off_t written_since_ = 0;
  RecordReader written_;
  // A look asks the server, and a write may not. So one that hangs must not hold the records up.
  std::future<Look> look_;
  BlockingWorker looker_;
};

}  // namespace mpid
