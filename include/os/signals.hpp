// The signal settings that this process has inherited, and the reading of blocked signals.
#pragma once

#include <csignal>
#include <vector>

#include "base/process.hpp"
#include "os/file.hpp"

namespace mpid {

/// As they were before any library's constructor ran.
InheritedSignals inherited_signals();

/// UCX, which comes with MPICH, takes HUP for its debug output before `main`, even under `nohup`.
void restore_inherited_hangup();

/// Sets them in a child that is about to exec. It makes only system calls.
void pass_on(const InheritedSignals& signals);

/// TERM, INT and USR1; and HUP and USR2, unless they are ignored.
sigset_t held_signals();
/// Blocks those, and ignores PIPE. Call it before any thread exists.
void hold_signals();

/// Blocks all signals, and returns a descriptor for `read_signals`. Call it before any thread exists.
Descriptor catch_all_signals();
/// Those that have come, but for the ones which tell of this process's own children or writes.
std::vector<int> read_signals(const Descriptor& signals);

/// Lets one caught signal have the effect that it would have had.
void take_default_action(int number);

}  // namespace mpid
