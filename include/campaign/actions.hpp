// What a master's core asks of its rank, and the events that answer it.
#pragma once

#include <variant>
#include <vector>

#include "base/ending.hpp"
#include "base/ids.hpp"
#include "base/log_line.hpp"
#include "base/work_counts.hpp"
#include "campaign/messages.hpp"

namespace mpid::campaign {

struct Send {
  Rank to = kRoot;
  Message message;
};
struct Received {
  Rank from = kRoot;
  Message message;
};

/// The root takes the job lock and a fence, and reads the state. Any number of Inventory events answer, and
/// then one Claimed.
struct Claim {};
struct Claimed {
  Fence fence = 0;
  WorkCounts history{};       ///< What all journals add up to.
  bool target_known = false;  ///< An earlier start journalled runs of this very target.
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

/// Makes inputs durable. Several batches may be under way at once.
struct Publish {
  Shelf shelf = Shelf::kCorpus;
  std::vector<Input> inputs;
};
struct Published {
  Shelf shelf = Shelf::kCorpus;
  std::vector<Digest> hashes;
};

/// Reads inputs from the corpus, in order. It may stop early, to bound memory.
struct Load {
  std::vector<Digest> hashes;
};
struct Loaded {
  std::vector<Input> inputs;
  std::vector<Digest> unusable;  ///< Gone, altered or too large.
};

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
};

struct Finish {
  StopReason reason = StopReason::kIdle;
};

struct Tick {};
/// A litmus is about to begin.
struct RenewLease {};
struct Stop {
  bool failed = false;
};

using Action =
    std::variant<Send, Claim, Join, Heartbeat, Publish, Load, Append, ScanSeeds, Finish, Error, LogLine>;
using Actions = std::vector<Action>;

using Event = std::variant<Tick, Received, Inventory, Claimed, Joined, FenceSeen, Published, Loaded, Appended,
                           SeedsFound, RenewLease, Stop>;

}  // namespace mpid::campaign
