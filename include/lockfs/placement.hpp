// Where DIR and the folder of --scratch lie: on which mount, and how they stand to each other.
#pragma once

#include <filesystem>
#include <string>

#include "os/file.hpp"
#include "proof/mount_checks.hpp"

namespace mpid {

/// Resolves the path without opening the folder, which asks less of a server.
Io<Descriptor> locate(const std::string& folder);
Io<std::filesystem::path> without_links(const std::string& path);

/// For the start-up. Gives Capability::path_from_scratch, if both folders exist and are on one mount.
Result<std::string> path_from_scratch(const std::string& directory, const std::string& scratch);

/// For a renewal. `scratch` may be empty. If it is not, the job's command is free to remove DIR, which then
/// counts as being on the mount on which it would be made again.
Io<MountReading> read_mount(const std::string& directory, const std::string& scratch);

}  // namespace mpid
