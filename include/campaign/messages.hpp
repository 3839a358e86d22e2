// What the ranks of a campaign say to each other. A worker talks to its master only.
#pragma once

#include <optional>
#include <variant>

#include "base/time.hpp"
#include "campaign/values.hpp"

namespace mpid::campaign {

/// Master to worker. A RunReport or a Returned answers it.
struct Assign {
  Input input{};

  auto fields() { return std::tie(input); }
};

struct RunReport {
  Input input{};  ///< Without its content, unless it must be stored in another bucket.
  RunEnd end = RunEnd::kExited;
  std::vector<Input> outputs{};
  bool wrote = false;    ///< The target left something in its output folder, usable or not.
  std::string reason{};  ///< Why the input is set aside, or else the likely reason why nothing was written.

  auto fields() { return std::tie(input, end, outputs, wrote, reason); }
};

/// The worker is stopping, and has not finished this input.
struct Returned {
  Digest input{};

  auto fields() { return std::tie(input); }
};

/// A master to the owner of these inputs. Stored answers it, once every one of them is durable.
struct Offer {
  std::uint64_t ticket = 0;
  Bucket bucket = Bucket::kCorpus;
  std::vector<Input> inputs{};

  auto fields() { return std::tie(ticket, bucket, inputs); }
};

struct Stored {
  std::uint64_t ticket = 0;

  auto fields() { return std::tie(ticket); }
};

/// An owner that is slow, to a master that waits for it: these offers have arrived, and Stored will follow.
struct StillStoring {
  std::vector<std::uint64_t> tickets{};

  auto fields() { return std::tie(tickets); }
};

/// Root to owner: a part of the corpus that earlier starts left.
struct Inventory {
  std::vector<Digest> done{};
  std::vector<Digest> queued{};

  auto fields() { return std::tie(done, queued); }
};

/// Root to every master, after the last Inventory.
struct BeginCampaign {
  Fence fence = 0;

  auto fields() { return std::tie(fence); }
};

/// Root to every master: the target is known to write outputs, so a run without any counts as done.
struct TargetConfirmed {};

/// Under a limit on runs, a master asks the root before it hands inputs out.
struct AskRuns {
  std::uint64_t count = 0;

  auto fields() { return std::tie(count); }
};

/// Fewer than were asked for means that there will be no more.
struct GrantRuns {
  std::uint64_t count = 0;

  auto fields() { return std::tie(count); }
};

/// Root to every master: one pass of a vote.
struct Poll {
  std::uint64_t id = 0;

  auto fields() { return std::tie(id); }
};

/// Master to root, in answer to a Poll or when something changes that the root waits for.
struct MasterStatus {
  std::optional<std::uint64_t> poll{};
  std::optional<Seconds> idle_for{};
  std::uint64_t busy_periods = 0;  ///< How often it has gone from idle to busy.
  std::uint64_t corpus = 0;
  bool out_of_runs = false;  ///< The limit on runs is used up, and it still has inputs.
  bool target_confirmed = false;
  std::string reason{};  ///< Why a run wrote nothing. Empty once the target is confirmed.

  auto fields() {
    return std::tie(poll, idle_for, busy_periods, corpus, out_of_runs, target_confirmed, reason);
  }
};

using Message = std::variant<Assign, RunReport, Returned, Offer, Stored, Inventory, BeginCampaign,
                             TargetConfirmed, AskRuns, GrantRuns, Poll, MasterStatus, StillStoring>;

}  // namespace mpid::campaign
