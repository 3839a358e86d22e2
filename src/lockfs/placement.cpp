#include "lockfs/placement.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/text.hpp"
#include "lockfs/mount_table.hpp"

namespace mpid {
namespace {

/// As many as Linux follows.
constexpr int kMostLinks = 40;
/// A folder that another host is just removing or making may be stale, or vanish between two calls.
constexpr int kMountReadings = 4;

/// The folder at `path`, or else the last one that exists on the way there.
Io<Descriptor> locate_nearest(std::filesystem::path path) {
  for (int links = 0;;) {
    Io<Descriptor> found = locate(path);
    const bool missing = !found && (found.error().number == ENOENT || found.error().number == ENOTDIR);
    if (!missing || !path.has_relative_path() || links > kMostLinks) return found;
    const TracedCall traced("readlink", path.native());
    std::error_code no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
    path = no_link ? path.parent_path() : path.parent_path() / target;
    if (!no_link) ++links;
  }
}

Io<MountReading> compare_mounts(const Io<Descriptor>& directory, const Io<Descriptor>& scratch) {
  if (!directory) return directory.error();
  const Io<bool> same = scratch ? on_one_mount(*directory, *scratch) : scratch.error();
  const Io<Mount> mount = same ? mount_of(*same ? *scratch : *directory) : same.error();
  if (!mount) return mount.error();
  return MountReading{*mount, *same};
}

}  // namespace

Io<Descriptor> locate(const std::string& folder) { return open_file(folder, O_PATH | O_DIRECTORY); }

Io<std::filesystem::path> without_links(const std::string& path) {
  const TracedCall traced("realpath", path);
  std::error_code error;
  std::filesystem::path real = std::filesystem::canonical(path, error);
  if (error) return IoError{"realpath", path, error.value()};
  return real;
}

Result<std::string> path_from_scratch(const std::string& directory, const std::string& scratch) {
  const Io<MountReading> reading = compare_mounts(locate(directory), locate(scratch));
  if (reading && !reading->holds_scratch) return scratch_on_another_mount(reading->mount);
  const auto from = reading ? without_links(scratch) : reading.error();
  const auto to = from ? without_links(directory) : from;
  if (!to) return to.error().as(Category::kObservation);
  return one_line(to->lexically_relative(*from).string(), kMaxMountCharacters);
}

Io<MountReading> read_mount(const std::string& directory, const std::string& scratch) {
  if (scratch.empty()) {
    const Io<Descriptor> folder = locate(directory);
    const Io<Mount> mount = folder ? mount_of(*folder) : folder.error();
    return mount ? Io<MountReading>(MountReading{*mount}) : mount.error();
  }
  for (int attempt = 1;; ++attempt) {
    Io<MountReading> reading = compare_mounts(locate_nearest(directory), locate(scratch));
    const bool raced = !reading && (reading.error().number == ESTALE || reading.error().number == ENOENT);
    if (!raced || attempt == kMountReadings) return reading;
  }
}

}  // namespace mpid
