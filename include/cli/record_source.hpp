// The records of a file that may grow, be cut short or be replaced; or those of a pipe.
#pragma once

#include "os/file.hpp"
#include "report/record_stream.hpp"

namespace mpid {

class RecordSource {
 public:
  /// `path` is "-" for standard input.
  explicit RecordSource(std::string path) : path_(std::move(path)) {}

  /// Reads what has come since the last call. With `to_the_end` it waits for a pipe to close.
  Io<Done> read(bool to_the_end);

  /// They include those from before a rotation.
  const RecordReader& records() { return stream_.records(); }
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  Io<Done> open();
  Io<Done> read_on(bool to_the_end);

  std::string path_;
  Descriptor file_;
  bool regular_ = false;
  bool ended_ = false;
  ino_t inode_ = 0;
  off_t offset_ = 0;
  RecordStream stream_;
};

}  // namespace mpid
