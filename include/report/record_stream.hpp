// Reads a file of records for `status`, in bounded memory and without parsing most of a long one.
#pragma once

#include <array>

#include "report/start_summary.hpp"

namespace mpid {

class RecordStream {
 public:
  /// Takes the next piece of the stream. Anything that is not a complete record is skipped.
  void feed(std::string_view bytes);
  /// At the end of the stream: a last line that lacks only its line break counts too.
  void finish();

  const std::optional<StartSummary>& last_start();
  [[nodiscard]] std::uint64_t damaged() const { return reader_.damaged(); }

 private:
  /// Parsing is what takes the time, and most records of a long job are superseded by later ones of their
  /// kind. So such records wait in a queue, and are never parsed if enough of their kind have come after
  /// them.
  struct DeferredRecord {
    std::size_t kind;
    std::string line;
  };

  void take_line(std::string_view line);
  void advance_queue(std::size_t length);

  std::string partial_;
  bool overlong_ = false;
  std::deque<DeferredRecord> queue_;
  std::array<std::size_t, 5> deferred_of_kind_{};
  RecordReader reader_;
};

}  // namespace mpid
