// The convention that every core follows, and the events and actions that several of them share.
//
// A core is a state machine that touches no network, file, clock or thread. It has two methods:
//
//   Actions handle(Event event, Now now);   // What to do about an event. The caller does it, in order.
//   Instant next_tick() const;              // When it needs a Tick at the latest.
//
// The parts of a core take the time and an `out` list, to which they append their actions. A sequence of
// calls that may block is a pure function of an interface instead, such as `run_tasks` of a `Disk`. A core
// asks for it with an action, and gets its result as an event.
#pragma once

#include <string>

#include "base/ids.hpp"
#include "base/time.hpp"

namespace mpid {

/// Time has passed. Deadlines are checked on this event alone, so a reply that is already waiting is in time.
struct Tick {};

/// Never blocks. Messages between two ranks arrive in order.
template <typename Message>
struct Send {
  Rank to = kRoot;
  Message message;
};

/// A message as it comes from the network.
struct Incoming {
  Rank from = kRoot;
  std::string bytes;
};

/// What a thread for blocking calls is doing.
struct Stall {
  Seconds length{};    ///< How long its oldest job has gone without progress.
  std::string call{};  ///< The call that it is in, such as "fsync(journal)", if any.
};

}  // namespace mpid
