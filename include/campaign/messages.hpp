// What the ranks of a campaign say to each other. A worker talks to its master only.
#pragma once

#include <optional>
#include <variant>

#include "base/ending.hpp"
#include "base/time.hpp"
#include "campaign/finding.hpp"

namespace mpid::campaign {

/// A limit on solving.
struct Cap {
  Seconds cpu_time{};
  bool awaits_output = false;  ///< The run goes on until it has written one, to show that the target works.

  auto fields() { return std::tie(cpu_time, awaits_output); }
};

/// What others have learned under guidance.
struct News {
  Bits features{};
  Bits solved{};  ///< Of the solver's map.

  auto fields() { return std::tie(features, solved); }
};

/// Master to worker. A RunReport or a Returned answers it.
struct Assign {
  Input input{};
  bool urgent = false;     ///< It goes before the inputs that wait at the worker.
  bool control = false;    ///< The run only tests the target: its outputs are not wanted.
  bool brief = false;      ///< A control that may be cut short once it has written an output.
  bool was_crash = false;  ///< An earlier start has filed the input as a crash.

  // Under guidance.
  bool replay_only = false;
  bool empty_map = false;
  std::optional<Cap> cap{};
  News news{};

  auto fields() {
    return std::tie(input, urgent, control, brief, was_crash, replay_only, empty_map, cap, news);
  }
};

/// What the coverage target has done with one input.
struct Replay {
  enum class End : std::uint8_t { kExited, kDied, kSlow, kUnmeasured };
  friend constexpr End last_of(End /*unused*/) { return End::kUnmeasured; }

  End end = End::kUnmeasured;
  Bits features{};  ///< Those that the worker has not met in an input that exited.
  std::optional<Symptom> symptom{};

  auto fields() { return std::tie(end, features, symptom); }
};

struct RunReport {
  Digest input{};
  bool control = false;
  std::vector<Input> outputs{};
  TargetEvidence evidence = TargetEvidence::kNone;
  std::optional<Symptom> symptom{};
  std::string reason{};  ///< What may be wrong with the target, unless the run shows that it works.

  // Under guidance.
  bool capped = false;
  Bits solved{};                  ///< What the run has added to the solver's map.
  std::vector<Replay> replays{};  ///< One for each output, or one for an input that was only replayed.
  bool coverage_varies = false;   ///< The worker has seen two inputs take different paths.

  auto fields() {
    return std::tie(input, control, outputs, evidence, symptom, reason, capped, solved, replays,
                    coverage_varies);
  }
};

/// The worker has not finished this input.
struct Returned {
  Digest input{};
  bool control = false;
  std::optional<Error> fault{};  ///< Why the target cannot start. None if the worker is stopping.

  auto fields() { return std::tie(input, control, fault); }
};

/// What an input is worth.
struct Appraisal {
  Priority priority = Priority::kOrdinary;
  Pass pass = kFirstPass;
  bool needs_replay = false;
  bool expendable = false;           ///< It adds no coverage, so it is stored only if the reserve has room.
  bool imported = false;             ///< From AFL++.
  std::optional<Symptom> symptom{};  ///< Of its replay.

  auto fields() { return std::tie(priority, pass, needs_replay, expendable, imported, symptom); }
};

struct Candidate {
  Input input{};
  Appraisal appraisal{};

  auto fields() { return std::tie(input, appraisal); }
};

inline std::size_t total_bytes(const std::vector<Candidate>& candidates) {
  std::size_t bytes = 0;
  for (const Candidate& each : candidates) bytes += each.input.content.size();
  return bytes;
}

/// A master to the owner of these inputs. Stored answers it, once all that the owner takes are durable.
struct Offer {
  std::uint64_t ticket = 0;
  std::optional<Digest> parent{};  ///< None for seeds.
  std::vector<Candidate> candidates{};
  std::string host{};  ///< Where they were replayed.

  auto fields() { return std::tie(ticket, parent, candidates, host); }
};

struct Stored {
  std::uint64_t ticket = 0;

  auto fields() { return std::tie(ticket); }
};

/// An owner that is slow, to a master that waits for it: these offers have arrived, and Stored will follow.
struct StillStoring {
  std::vector<std::uint64_t> tickets{};
  bool full = false;  ///< The offers that have not arrived wait for room.

  auto fields() { return std::tie(tickets, full); }
};

/// Root to owner: a part of the corpus that earlier starts left.
struct Inventory {
  std::vector<Digest> done{};
  std::vector<Queued> queued{};

  auto fields() { return std::tie(done, queued); }
};

/// Root to every master, after the last Inventory.
struct BeginCampaign {
  Fence fence = 0;

  auto fields() { return std::tie(fence); }
};

/// Root to masters: inputs with which to test the target.
struct Controls {
  enum class Kind : std::uint8_t {
    kProven,     ///< The target has worked on them, so a worker on which it does not is unfit.
    kCandidate,  ///< They proved nothing on another host. Try each once.
    kLenient,    ///< No run has done more than write outputs, so from now on that is enough.
  };
  friend constexpr Kind last_of(Kind /*unused*/) { return Kind::kLenient; }

  Kind kind = Kind::kProven;
  std::vector<Digest> inputs{};
  EngineSignals engine_signals{};

  auto fields() { return std::tie(kind, inputs, engine_signals); }
};

/// A master without a fit worker to the root, and the root to one that has some. Stored answers it at once.
struct HandOver {
  std::uint64_t ticket = 0;
  std::vector<Queued> inputs{};
  std::uint64_t permits = 0;  ///< Runs that the root has granted for them.

  auto fields() { return std::tie(ticket, inputs, permits); }
};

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

/// What a master knows about the target on its host.
struct TargetHealth {
  std::optional<Digest> works_on{};
  std::optional<Digest> writes_on{};
  std::vector<Digest> unproven{};  ///< Some of the runs that are held while there is no control.
  std::string reason{};            ///< Why those may have failed.
  std::optional<Error> unfit{};    ///< Why the last of its workers was retired.
  EngineSignals engine_signals{};

  auto fields() { return std::tie(works_on, writes_on, unproven, reason, unfit, engine_signals); }
};

/// Master to root, in answer to a Poll or when something changes that the root waits for.
struct MasterStatus {
  std::optional<std::uint64_t> poll{};
  std::optional<Seconds> idle_for{};
  std::uint64_t busy_periods = 0;  ///< How often it has gone from idle to busy.
  std::uint64_t corpus = 0;
  bool out_of_runs = false;  ///< The limit on runs is used up, and it still has inputs.
  TargetHealth target{};

  auto fields() { return std::tie(poll, idle_for, busy_periods, corpus, out_of_runs, target); }
};

/// A master to the root, and the root to every master. Its features are those of durable inputs.
struct Share {
  News news{};
  bool solver_found =
      false;  ///< An output has added an edge, rather than a seed or an input of an earlier start.

  auto fields() { return std::tie(news, solver_found); }
};

/// Owner to root, for the export to AFL++: these inputs have become durable.
struct NewInputs {
  std::vector<Digest> hashes{};

  auto fields() { return std::tie(hashes); }
};

/// In a planned stop, a master to the root: its owners have stored all that it will ever offer.
struct OffersOver {};
/// The root to every master, once all have said so. Until then a master's counts may still grow.
struct AllOffersOver {};

// A Courier announces a large message, and its receiver then pulls one piece after another.

struct Announce {
  std::uint64_t bytes = 0;

  auto fields() { return std::tie(bytes); }
};
struct Pull {};
struct Piece {
  std::string bytes{};

  auto fields() { return std::tie(bytes); }
};

using Message = std::variant<Assign, RunReport, Returned, Offer, Stored, Inventory, BeginCampaign, Controls,
                             AskRuns, GrantRuns, Poll, MasterStatus, StillStoring, HandOver, Announce, Pull,
                             Piece, Share, NewInputs, OffersOver, AllOffersOver>;

}  // namespace mpid::campaign
