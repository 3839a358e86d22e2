// The journals of a campaign. Each master of each start appends to its own, which no one else ever writes.
#pragma once

#include <deque>
#include <optional>

#include "base/ids.hpp"
#include "base/work_counts.hpp"
#include "storage/state_folder.hpp"

namespace mpid {

class Journal {
 public:
  static Io<Journal> create(const Descriptor& start, Rank master);

  /// Returns once the records are durable.
  Io<Done> append(const std::vector<campaign::DoneRecord>& records);
  [[nodiscard]] Io<Done> sync() const { return mpid::sync(file_); }

 private:
  explicit Journal(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

/// What the journals of all earlier starts say.
struct JournalHistory {
  std::deque<Digest> done;  ///< Sorted. A deque, because a vector would double its memory as it grows.
  WorkCounts counts;
  std::optional<std::string> foreign;  ///< A journal of another version. The rest is then incomplete.
};

Io<JournalHistory> read_journals(const StateFolder& state);

}  // namespace mpid
