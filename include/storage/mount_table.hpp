// Which mount a folder is on, and which boot of which kernel this is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proof/capability.hpp"
#include "storage/file.hpp"

namespace mpid {

/// Finds a mount by its id in the text of /proc/self/mountinfo. Lines that make no sense are skipped.
std::optional<Mount> find_mount(std::string_view table, std::string_view id);

/// The kernel names the mount of a descriptor, so links, bind mounts and stacked mounts cannot mislead.
Io<Mount> mount_of(const Descriptor& folder);

Io<std::string> read_boot_id();

}  // namespace mpid
