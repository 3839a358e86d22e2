// What a core asks of its rank. The cores do nothing themselves.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "proof/messages.hpp"

namespace mpid {

struct Send {
  Rank to = kRoot;
  Message message;
};

/// Gather this master's inputs to a generation, and hand them to Participant::observed.
struct Observe {
  Generation generation = 0;
};

/// Do the tasks after all earlier ones, off the control thread, and hand the findings to
/// Participant::performed with the same ticket.
struct Perform {
  std::uint64_t ticket = 0;
  std::vector<Task> tasks;
  std::string stamp;
};

struct Emit {
  Record record;
};

/// The start-up proof has passed, so work may begin.
struct Proved {};

/// The job must end. Errors come root cause first; there are none for a planned stop.
struct End {
  StopReason reason = StopReason::kFailure;
  std::vector<Error> errors{};
};

using Action = std::variant<Send, Observe, Perform, Emit, Proved, End>;
using Actions = std::vector<Action>;

}  // namespace mpid
