// The journals of a campaign. Each master of each start appends to its own, which no one else ever writes.
#pragma once

#include "campaign/store.hpp"
#include "store/state_folder.hpp"

namespace mpid {

class Journal {
 public:
  static Io<Journal> create(const Descriptor& start, Rank master);

  /// Returns once the records are durable.
  Io<Done> append(const std::vector<campaign::DoneRecord>& records);

 private:
  explicit Journal(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

Io<campaign::JournalHistory> read_journals(const StateFolder& state, const Digest& target);

/// Records which target a start runs. The record becomes durable when the start's first journal is created.
Io<Done> record_target(const Descriptor& start, const Digest& target);

}  // namespace mpid
