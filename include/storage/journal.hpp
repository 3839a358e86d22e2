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
  bool target_known = false;           ///< Some of the runs were made with the target that was asked about.
  std::optional<std::string> foreign;  ///< A journal of another version. The rest is then incomplete.
};

Io<JournalHistory> read_journals(const StateFolder& state, const Digest& target);

/// Says which target the journals of a start speak of. It is durable once a journal has been created.
Io<Done> record_target(const Descriptor& start, const Digest& target);

}  // namespace mpid
