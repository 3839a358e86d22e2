// Everything that ranks say to each other once they have their roles.
#pragma once

#include "campaign/messages.hpp"
#include "job/guard_link.hpp"
#include "proof/messages.hpp"

namespace mpid {

struct Keepalive {
  std::optional<WorkCounts> work{};  ///< A master's counts, on their way to the root.
  auto fields() { return std::tie(work); }
};

/// A master asks the root to let the guarded command go on running on its host.
struct LeaseRequest {
  Seconds asked_at{};  ///< By the master's clock.
  auto fields() { return std::tie(asked_at); }
};
struct LeaseGrant {
  Seconds asked_at{};  ///< That of the request.
  auto fields() { return std::tie(asked_at); }
};

/// A planned stop has begun. Work ends, and the ranks stay for the closing proof.
struct BeginClosing {};

// Shutdown takes three passes over the rank tree: Stop travels down, StopAck up, and Exit down.

struct Stop {
  std::optional<Error> cause{};  ///< None for a planned stop.
  auto fields() { return std::tie(cause); }
};

/// Speaks for a rank and for those below it.
struct StopAck {
  std::uint32_t workers_acked = 0;
  std::uint64_t dropped_messages = 0;
  bool all_can_exit = true;  ///< False if a rank is silent or stuck in a call, so that only an abort ends it.
  std::optional<RenewalMetrics> metrics{};
  std::optional<Error> cause{};
  std::optional<WorkCounts> work{};
  std::vector<Error> errors{};  ///< Of the stop itself.
  auto fields() {
    return std::tie(workers_acked, dropped_messages, all_can_exit, metrics, cause, work, errors);
  }
};

/// The verdict is written.
struct Exit {
  int exit_code = kExitOk;
  auto fields() { return std::tie(exit_code); }
};

using Message = std::variant<ProofRequest, ProofReply, Keepalive, StopRequest, Stop, StopAck, Exit,
                             campaign::Message, LeaseRequest, LeaseGrant, CommandGone, BeginClosing>;

std::string encode(const Message& message);
/// Nothing for bytes that are no message.
std::optional<Message> decode_message(std::string_view bytes);

}  // namespace mpid
