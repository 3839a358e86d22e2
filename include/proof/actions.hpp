// What the coordinator and a participant ask of the rank that they are part of.
#pragma once

#include "base/core.hpp"
#include "proof/messages.hpp"

namespace mpid {

/// Gather this master's Observation, and pass it to Participant::observed.
struct GatherObservation {
  std::optional<DiskId> probe_on{};  ///< None in a renewal, which does not probe.
};

/// The start-up proof has passed, so work may begin.
struct ProofPassed {};

/// A Record is to be written.
using ProofAction = std::variant<Send<ProofRequest>, Send<ProofReply>, GatherObservation, RunTasks, Record,
                                 ProofPassed, StopRequest, LookForWitnesses>;
using ProofActions = std::vector<ProofAction>;

}  // namespace mpid
