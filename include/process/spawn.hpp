// The keeper's system calls for starting a child and for finding the children that it has.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/result.hpp"
#include "process/launch.hpp"

namespace mpid::keeper {

struct Child {
  pid_t pid = 0;
  int errors = -1;  ///< The reading end of an isolated child's standard error. It does not block.
};

struct FailedCall {
  const char* name = nullptr;
  int number = 0;
};

/// A shared child joins the process group `owner_group`.
Result<Child, FailedCall> spawn(const Launch& launch, Isolation isolation, pid_t owner_group);

/// The children of this process, adopted ones too. Their ids cannot be reused before it reaps them.
std::vector<pid_t> children();

}  // namespace mpid::keeper
