// Starts a rank's child processes for it. A rank must not fork once MPI has started: the copy would take
// pages away that the network card writes to, and before Linux 5.13 libfabric's EFA provider aborts the rank
// for it. Running this program again would cost 15 to 30 ms for each child. So each rank forks one small
// server before it starts MPI, and its children are copies of that.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/file.hpp"

namespace mpid::fork_server {

/// Must be called on the main thread, before MPI starts. If it fails, each `spawn` reports why.
void start();
/// For a rank that will need no child.
void stop();

/// All that a child does. Its only descriptor is `socket`, and all its signals are blocked.
using ChildMain = void (*)(int socket);

/// Who waits for a child's exit. Either way the child is killed when the rank ends.
enum class Reaper : std::uint8_t { kCaller, kServer };

struct Child {
  pid_t pid = 0;
  Descriptor socket{};
};

/// Any thread may call it. `subject` is for messages.
Io<Child> spawn(ChildMain main, Reaper reaper, std::string_view subject);

}  // namespace mpid::fork_server
