// What the ranks of a campaign say to each other. A worker talks to its master only.
#pragma once

#include <optional>
#include <variant>

#include "base/time.hpp"
#include "campaign/values.hpp"

namespace mpid::campaign {

/// Master to worker. A Report or a Returned answers it.
struct Assign {
  Input input{};

  auto fields() { return std::tie(input); }
};

struct Report {
  Input input{};  ///< Without its content, unless the end of the run puts it on another shelf.
  RunEnd end = RunEnd::kExited;
  std::vector<Input> outputs{};
  bool wrote = false;    ///< The target left something in its output folder, usable or not.
  std::string remark{};  ///< Why the input is set aside, or else the likely reason why nothing was written.

  auto fields() { return std::tie(input, end, outputs, wrote, remark); }
};

/// The worker is stopping, and has not finished this input.
struct Returned {
  Digest input{};

  auto fields() { return std::tie(input); }
};

/// A master to the owner of these inputs. Stored answers it, once every one of them is durable.
struct Offer {
  std::uint64_t ticket = 0;
  Shelf shelf = Shelf::kCorpus;
  std::vector<Input> inputs{};

  auto fields() { return std::tie(ticket, shelf, inputs); }
};

struct Stored {
  std::uint64_t ticket = 0;

  auto fields() { return std::tie(ticket); }
};

/// Root to owner: a part of the corpus that earlier starts left.
struct Inventory {
  std::vector<Digest> done{};
  std::vector<Digest> queued{};

  auto fields() { return std::tie(done, queued); }
};

/// Root to every master, after the last Inventory.
struct Begin {
  Fence fence = 0;

  auto fields() { return std::tie(fence); }
};

/// Root to every master: the target is known to write outputs, so a run without any counts as done.
struct Fertile {};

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

/// Root to every master: one phase of a vote.
struct Poll {
  std::uint64_t id = 0;

  auto fields() { return std::tie(id); }
};

/// Master to root, in answer to a Poll or when something changes that the root waits for.
struct Status {
  std::optional<std::uint64_t> poll{};
  std::optional<Seconds> idle_for{};
  std::uint64_t busy_spells = 0;
  std::uint64_t corpus = 0;
  bool starved = false;  ///< It has inputs that the limit on runs leaves out.
  bool fertile = false;
  std::string remark{};  ///< That of a run that wrote nothing, until one writes something.

  auto fields() { return std::tie(poll, idle_for, busy_spells, corpus, starved, fertile, remark); }
};

using Message = std::variant<Assign, Report, Returned, Offer, Stored, Inventory, Begin, Fertile, AskRuns,
                             GrantRuns, Poll, Status>;

}  // namespace mpid::campaign
