// What a master's core asks of its rank, and the events that answer it.
#pragma once

#include "base/core.hpp"
#include "base/ending.hpp"
#include "base/log_line.hpp"
#include "base/work_counts.hpp"
#include "campaign/messages.hpp"

namespace mpid::campaign {

using Send = mpid::Send<Message>;
struct Received {
  Rank from = kRoot;
  Message message;
};

// Requests to the store, each with the event that answers it. An Error may answer any of them.

/// The root takes the job lock and a fence, and reads the state. Any number of Recovering and Inventory
/// events answer, and then one Recovered.
struct Recover {};
struct Recovering {
  std::string_view what;  ///< "runs read"
  std::uint64_t count = 0;
};
/// When coverage last grew, and to what.
struct LastFind {
  Seconds age{};
  std::uint64_t edges = 0;
};
struct Recovered {
  Fence fence = 0;
  WorkCounts history{};               ///< What all journals add up to.
  std::vector<Digest> controls{};     ///< Inputs on which the target has worked.
  std::optional<Digest> writes_on{};  ///< One on which it has at least written an output.
  std::uint64_t again = 0;            ///< How many findings are queued again, because a limit is wider.
  EngineSignals engine_signals{};
  Bits solved{};
  std::optional<LastFind> last_find{};
};

/// Opens the corpus and makes this master's journal.
struct Join {
  Fence fence = 0;
};
struct Joined {};

/// Syncs the journal and looks for a higher fence.
struct Heartbeat {};
struct FenceSeen {
  Fence highest = 0;
};

/// Makes inputs durable in the corpus. Several batches may be under way at once.
struct Publish {
  std::vector<Input> inputs;
  std::vector<Descent> descents{};  ///< Of those that are no seeds.
};
struct Published {
  std::vector<Digest> hashes;
};

/// Reads inputs from the corpus, in order. It may stop early, to bound memory.
struct Load {
  std::vector<Digest> hashes;
};
struct Loaded {
  std::vector<std::optional<std::string>>
      contents;  ///< None for one that is unreadable, altered or too large.
  std::vector<std::string> warnings{};
};

/// Makes the record of each finding durable, and then the copy of its input in its bucket.
struct FileFindings {
  std::vector<Finding> findings;
  std::vector<Queued> withdrawn;    ///< Their copies in `filed_in` are removed.
  std::vector<Finding> of_replays;  ///< These stand without a record in the journal.
};
struct Filed {};

/// Makes `solver` durable, and then the records in the journal.
struct Append {
  std::vector<DoneRecord> records;
  SolverRecord solver{};
};
struct Appended {};

/// Reads the next few seeds that are new or have changed.
struct ScanSeeds {};
struct SeedsFound {
  std::vector<Input> seeds;
  std::uint64_t too_large = 0;
  bool complete = false;  ///< The scan has reached its end, and the next starts afresh.
  std::vector<std::string> warnings;
  std::vector<Input> test_cases{};  ///< From the queues under --afl-sync, ours too.

  [[nodiscard]] bool empty() const { return seeds.empty() && test_cases.empty(); }
};

/// Adds a point to the plot of coverage over time.
struct NoteCoverage {
  std::uint64_t edges = 0;
};
struct CoverageNoted {};

/// Gives inputs of the corpus to AFL++, in order. It may stop early.
struct Export {
  std::vector<Digest> hashes;
};
struct Exported {
  std::size_t handled = 0;
  std::size_t written = 0;  ///< Not those that AFL++ would skip.
  bool out_of_ids = false;
};

using StoreRequest = std::variant<Recover, Join, Heartbeat, Publish, Load, FileFindings, Append, ScanSeeds,
                                  NoteCoverage, Export>;

/// Whether it belongs on the journal's thread, which keeps such requests in order and never waits for others.
inline bool is_for_journal(const StoreRequest& request) {
  return std::holds_alternative<Recover>(request) || std::holds_alternative<Join>(request) ||
         std::holds_alternative<Heartbeat>(request) || std::holds_alternative<Append>(request) ||
         std::holds_alternative<NoteCoverage>(request);
}

/// A generation of the proof is about to begin, so the master starts a heartbeat.
struct RenewLease {};
/// The job is ending: hand out nothing more. After a failure the locks cannot be trusted, so nothing more is
/// written either.
struct WindDown {
  bool failed = false;
};

using Action = std::variant<Send, StoreRequest, StopRequest, LogLine>;
using Actions = std::vector<Action>;

using Event =
    std::variant<Tick, Received, Recovering, Inventory, Recovered, Joined, FenceSeen, Published, Loaded,
                 Filed, Appended, SeedsFound, CoverageNoted, Exported, RenewLease, WindDown, Error>;

}  // namespace mpid::campaign
