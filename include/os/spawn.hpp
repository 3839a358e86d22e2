// The keeper's system calls for starting a child.
#pragma once

#include <sys/types.h>

#include "os/supervisor.hpp"

namespace mpid::keeper {

struct SpawnedChild {
  pid_t pid = 0;
  int errors = -1;  ///< The reading end of an isolated child's standard error. It does not block.
};

/// A shared child joins the process group `owner_group`. `given` has one for each of `launch.descriptors`.
Io<SpawnedChild> spawn(const Launch& launch, std::vector<Descriptor> given, Isolation isolation,
                       pid_t owner_group);

}  // namespace mpid::keeper
