// What the root and each master say to each other in a generation.
#pragma once

#include <variant>

#include "proof/records.hpp"
#include "proof/task.hpp"

namespace mpid {

/// Places a message in one phase of one generation of one job. A reply repeats the header of its request.
struct Header {
  Epoch epoch{};
  Generation generation = 0;
  Digest token{};
  std::uint32_t phase = 0;  ///< 0 for the roll call, and higher in each later phase.

  bool operator==(const Header&) const = default;
  auto fields() { return std::tie(epoch, generation, token, phase); }
};

/// Opens a generation with its roll call. The reply is the master's Observation.
struct BeginGeneration {};

struct PhaseRequest {
  Digest members{};  ///< Of the masters as the first roll call found them.
  std::vector<Task> tasks{};
  std::uint32_t lane = 0;  ///< Of the DiskId.
  Pacing pacing{};
  auto fields() { return std::tie(members, tasks, lane, pacing); }
};

/// All tasks of the request have run. Those without an anomaly here went as expected.
struct PhaseReply {
  std::vector<OpResult> results{};
  Digest signature{};       ///< See ProofConfig::signature.
  Seconds longest_round{};  ///< Of its calls. Only a race, or a lock that is retried, takes several rounds.
  auto fields() { return std::tie(results, signature, longest_round); }
};

/// A master's first fatal result in a phase, sent ahead of its reply since the tasks that are left may hang.
struct EarlyFailure {
  OpResult result{};
  auto fields() { return std::tie(result); }
};

/// The deadline has passed: reply at once, with a PhaseReply or a StallReport.
struct StallQuery {};

struct StallReport {
  std::string call{};  ///< The one that the master is stuck in, if any.
  auto fields() { return std::tie(call); }
};

/// Closes a generation.
struct GenerationResult {
  std::optional<Error> cause{};  ///< None for a pass.
  auto fields() { return std::tie(cause); }
};

/// From the root to a master.
struct ProofRequest {
  Header header{};
  std::variant<BeginGeneration, PhaseRequest, StallQuery, GenerationResult> body{};
  auto fields() { return std::tie(header, body); }
};

/// From a master to the root.
struct ProofReply {
  Header header{};
  std::variant<Observation, PhaseReply, EarlyFailure, StallReport> body{};
  auto fields() { return std::tie(header, body); }
};

}  // namespace mpid
