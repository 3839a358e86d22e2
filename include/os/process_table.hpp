// The processes of this host, by /proc.
//
// Their numbers are those of /proc, which under `unshare --pid` are not the ones that `kill` takes.
#pragma once

#include <vector>

#include "base/process.hpp"

namespace mpid {

/// All that are alive. Their environments are left to an EnvironmentReader.
std::vector<ProcessFacts> list_processes();
ProcessFacts own_process();
/// As in ProcessId. 0 if it is unknown.
std::uint64_t start_of_parent();

/// The CPU time of all live descendants of a process, and of the children that those have reaped.
Seconds cpu_time_below(int process);

/// Does nothing if that very process is gone.
void signal_process(const ProcessId& process, int number);

}  // namespace mpid
