// The processes of this host, by /proc.
//
// Their numbers are those of /proc, which under `unshare --pid` are not the ones that `kill` takes.
#pragma once

#include <vector>

#include "base/process.hpp"

namespace mpid {

/// All that are alive. Only `in_full` reads their namespaces and environments.
std::vector<ProcessFacts> list_processes(bool in_full);

/// In full.
ProcessFacts own_process();

/// Does nothing if that very process is gone.
void signal_process(const ProcessId& process, int number);

}  // namespace mpid
