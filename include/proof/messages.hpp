// Everything that ranks say to each other once their roles are dealt.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/digest.hpp"
#include "base/ending.hpp"
#include "proof/duty.hpp"
#include "proof/observation.hpp"
#include "proof/records.hpp"

namespace mpid {

// The proof, between the root and each master.

/// Places a message in one phase of one generation of one job. An answer repeats it.
struct Heading {
  Epoch epoch{};
  Generation generation = 0;
  Digest token{};
  std::uint32_t step = 0;  ///< 0 for the request, and higher in each later phase.

  bool operator==(const Heading&) const = default;
  auto fields() { return std::tie(epoch, generation, token, step); }
};

/// Opens a generation.
struct Summons {
  Heading heading{};
  auto fields() { return std::tie(heading); }
};

struct Membership {
  Heading heading{};
  Observation observation{};
  auto fields() { return std::tie(heading, observation); }
};

struct Order {
  Heading heading{};
  Digest members{};
  std::vector<Task> tasks{};
  auto fields() { return std::tie(heading, members, tasks); }
};

struct Findings {
  Heading heading{};
  std::vector<Finding> findings{};
  Digest transcript{};  ///< The one that this master would sign for a pass.
  auto fields() { return std::tie(heading, findings, transcript); }
};

/// A master's first damning finding in a phase, sent ahead of the rest.
struct Alarm {
  Heading heading{};
  Finding finding{};
  auto fields() { return std::tie(heading, finding); }
};

/// The deadline has passed: answer at once, with findings or with an excuse.
struct Inquiry {
  Heading heading{};
  auto fields() { return std::tie(heading); }
};

struct Excuse {
  Heading heading{};
  std::string stuck_in{};
  auto fields() { return std::tie(heading, stuck_in); }
};

/// Closes a generation.
struct Ruling {
  Heading heading{};
  std::optional<Error> cause{};  ///< None for a pass.
  auto fields() { return std::tie(heading, cause); }
};

// The life cycle, along the tree of root, masters and workers.

struct Keepalive {
  std::optional<WorkCounts> work{};
  auto fields() { return std::tie(work); }
};

/// From any rank to the root, which alone decides that the job ends.
struct StopRequest {
  StopReason reason = StopReason::kSignal;
  std::optional<Error> error{};
  auto fields() { return std::tie(reason, error); }
};

struct Stop {
  std::optional<Error> cause{};  ///< None for a planned stop.
  auto fields() { return std::tie(cause); }
};

/// Acknowledges a stop, for a rank and for those below it.
struct Farewell {
  std::uint32_t workers_acked = 0;
  std::uint64_t dropped_messages = 0;
  bool all_can_leave =
      true;  ///< False if a rank is silent or stuck in a call, so that only an abort ends it.
  std::optional<RenewalMetrics> metrics{};
  std::optional<Error> cause{};
  std::optional<WorkCounts> work{};
  std::vector<Error> errors{};  ///< Of the stop itself.
  auto fields() {
    return std::tie(workers_acked, dropped_messages, all_can_leave, metrics, cause, work, errors);
  }
};

/// The verdict is written.
struct Leave {
  int exit_code = kExitOk;
  auto fields() { return std::tie(exit_code); }
};

/// The workload's own business.
struct Work {
  std::string payload{};
  auto fields() { return std::tie(payload); }
};

using Message = std::variant<Summons, Membership, Order, Findings, Alarm, Inquiry, Excuse, Ruling, Keepalive,
                             StopRequest, Stop, Farewell, Leave, Work>;

std::string encode(const Message& message);
/// Nothing for bytes that are no message.
std::optional<Message> decode_message(std::string_view bytes);

}  // namespace mpid
