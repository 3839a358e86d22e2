// Reads a file of records for `status`, in bounded memory and without parsing most of a long one.
#pragma once

#include <deque>

#include "report/record_reader.hpp"

namespace mpid {

class RecordStream {
 public:
  /// Takes the next piece of the stream. Anything that is not a complete record is skipped.
  void feed(std::string_view bytes);
  /// At the end of the stream: a last line that lacks only its line break counts too.
  void finish();

  /// All that has come so far.
  const RecordReader& records();

 private:
  /// Parsing is what takes the time, and most records of a long job are superseded by later ones of their
  /// kind. So such records wait in a queue, and are never parsed if enough of their kind have come after
  /// them.
  using Kind = std::pair<std::string_view, std::string>;  // The schema and the start.
  struct DeferredRecord {
    Kind kind;
    std::string line;
  };

  void take_line(std::string_view line);
  void advance_queue(std::size_t length);

  std::string partial_;
  bool overlong_ = false;
  std::deque<DeferredRecord> queue_;
  std::map<Kind, std::size_t> deferred_of_kind_;
  std::string start_id_;  // Of the last record that had one.
  RecordReader reader_;
};

}  // namespace mpid
