// A guard's records and messages. They are written on lanes, since either file may be on the mount that
// hangs.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include "base/log_line.hpp"
#include "node/lane.hpp"
#include "node/settings.hpp"
#include "storage/file.hpp"

namespace mpid {

class GuardOutput {
 public:
  explicit GuardOutput(const Settings& settings) : path_(settings.metrics_file), level_(settings.log_level) {}

  /// Opens the metrics file, if there is one. Returns why that failed or took longer than `patience`.
  std::optional<std::string> open_records(Seconds patience);
  /// A full or stuck file costs the records and one warning, but not the command's life.
  void append_records(std::string lines);
  void say(LogLevel level, const std::string& text);

  /// Waits a little for the records, then says `text` as the last thing, and waits a little for that.
  void close(LogLevel level, const std::string& text);

 private:
  void lose_records(const std::string& reason);

  std::string path_;
  LogLevel level_;
  Descriptor file_;
  std::atomic<std::size_t> backlog_ = 0;
  std::once_flag warned_;
  Lane records_;
  Lane messages_;
};

}  // namespace mpid
