// The files to which a master appends: its journal, and the logs beside it. Each master of each start has its
// own, which no one else ever writes.
#pragma once

#include <mutex>

#include "campaign/store.hpp"
#include "report/coverage_plot.hpp"
#include "store/state_folder.hpp"

namespace mpid {

class Journal {
 public:
  /// Makes the journal. The other files are made when they are first needed.
  Io<Done> create(Descriptor start, Rank master);

  /// These return once what they have written is durable.
  Io<Done> append(const std::vector<campaign::DoneRecord>& records);
  Io<Done> append(const std::vector<campaign::Finding>& findings);
  Io<Done> append_of_replays(const std::vector<campaign::Finding>& findings);
  Io<Done> append(const campaign::SolverRecord& record);
  /// Not synced, since it is only for display.
  Io<Done> append(const CoveragePoint& point);
  /// Not synced: all that a crash of the host can cost is the parent in a finding's record. Several threads
  /// may call it at once.
  Io<Done> append(const std::vector<campaign::Descent>& descents);

 private:
  Io<Done> write(Descriptor& file, const std::string& name, std::string_view bytes) const;
  Io<Done> write(Descriptor& file, const std::string& name,
                 const std::vector<campaign::Finding>& findings) const;

  Descriptor start_;
  Rank master_ = kRoot;
  Descriptor journal_;
  Descriptor findings_;
  Descriptor replay_findings_;
  Descriptor solver_;
  Descriptor coverage_;
  std::mutex lineage_mutex_;
  Descriptor lineage_;
};

/// Returns the name of a journal of another version, if it meets one.
Io<std::optional<std::string>> read_history(const StateFolder& state, campaign::History& history);
Io<Done> read_lineage(const StateFolder& state, const std::function<void(const campaign::Descent&)>& visit);
/// Of all starts, oldest first.
Io<std::vector<CoveragePoint>> read_coverage(const StateFolder& state);

}  // namespace mpid
