// Which mount a folder is on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/file.hpp"
#include "proof/capability.hpp"

namespace mpid {

/// Finds a mount by its id in the text of /proc/self/mountinfo. Malformed lines are skipped.
std::optional<Mount> find_mount(std::string_view table, std::string_view id);

/// Uses the descriptor's mount id, which is right even with links, bind mounts or stacked mounts.
Io<Mount> mount_of(const Descriptor& folder);

/// Compares the mount ids, which asks no server. Where /proc is hidden, it compares the devices.
Io<bool> on_one_mount(const Descriptor& one, const Descriptor& other);

/// The type of the file system as statfs gives it, or 0 if that fails.
std::uint32_t file_system_magic(const Descriptor& folder);

}  // namespace mpid
