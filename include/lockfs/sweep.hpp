// Removes the scratch folders that killed jobs have left, where this host can prove that their owner is dead.
#pragma once

#include <cstddef>
#include <string>

#include "os/file.hpp"

namespace mpid {

/// A sweep reads no more names than this from any one folder.
inline constexpr std::size_t kMostSweptNames = 4096;

/// The `process_table` of this process. Empty if it cannot be told.
std::string own_process_table(const std::string& boot_id);

/// Removes each scratch folder in `parent` whose owner was in `table`, which must be this process's own, and
/// no longer exists. It follows no symbolic link, enters no other mount, and ignores every failure.
void sweep(const Descriptor& parent, const std::string& table);

/// Runs `sweep` in a process that nobody waits for. A thread would not do: a call on a dead client's files
/// may block for minutes, and on FUSE it would then keep the rank from exiting.
void start_sweep(const std::string& parent, const std::string& table);

}  // namespace mpid
