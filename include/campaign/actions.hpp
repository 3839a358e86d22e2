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
struct Recovered {
  Fence fence = 0;
  WorkCounts history{};               ///< What all journals add up to.
  std::vector<Digest> controls{};     ///< Inputs on which the target has worked.
  std::optional<Digest> writes_on{};  ///< One on which it has at least written an output.
  std::uint64_t again = 0;            ///< How many findings are queued again, because a limit is wider.
  EngineSignals engine_signals{};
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
  std::vector<Queued> withdrawn;  ///< Their copies in `filed_in` are removed.
};
struct Filed {};

/// Appends to the journal, and syncs it.
struct Append {
  std::vector<DoneRecord> records;
};
struct Appended {};

/// Reads the next few seeds that are new or have changed.
struct ScanSeeds {};
struct SeedsFound {
  std::vector<Input> seeds;
  std::uint64_t too_large = 0;
  bool complete = false;  ///< The scan has reached its end, and the next starts afresh.
  std::vector<std::string> warnings;
};

using StoreRequest = std::variant<Recover, Join, Heartbeat, Publish, Load, FileFindings, Append, ScanSeeds>;

/// A generation of the proof is about to begin, so the master starts a heartbeat.
struct RenewLease {};
/// The job is ending: hand out nothing more. After a failure the locks cannot be trusted, so nothing more is
/// written either.
struct WindDown {
  bool failed = false;
};

using Action = std::variant<Send, StoreRequest, StopRequest, LogLine>;
using Actions = std::vector<Action>;

using Event = std::variant<Tick, Received, Recovering, Inventory, Recovered, Joined, FenceSeen, Published,
                           Loaded, Filed, Appended, SeedsFound, RenewLease, WindDown, Error>;

}  // namespace mpid::campaign
