#include "store/workspace.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace mpid {
namespace {

constexpr const char* kMapName = "solver-map";
constexpr const char* kControlMapName = "control-map";
constexpr const char* kSpaceName = "space-check";
/// QSYM truncates its map each time that it writes it, so a kill can leave a shorter one.
constexpr std::size_t kSolverMapBytes = 131072;
/// Less than this counts as full: another worker may have freed a little since a write failed.
constexpr std::uint64_t kLeastFreeBytes = 1U << 20U;

/// A target may have left anything in the place of a file. What cannot be removed stays for the keeper.
void remove_entry(const Descriptor& folder, const std::string& name) {
  const auto unlinked = unlink(folder, name);
  if (unlinked || unlinked.error().number == ENOENT) return;
  std::error_code ignored;
  std::filesystem::remove_all(folder.name() + "/" + name, ignored);
}

}  // namespace

Io<Workspace> Workspace::create(std::string input_name) {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code ignored;
  const auto parent = std::filesystem::absolute(chosen != nullptr && *chosen != 0 ? chosen : "/tmp", ignored);
  std::string path = parent / (std::string(campaign::kWorkspacePrefix) + "XXXXXX");
  if (::mkdtemp(path.data()) == nullptr) {
    const int number = errno;
    return IoError{"mkdtemp", parent, number};
  }
  auto folder = open_folder(path);
  if (!folder) return folder.error();
  return Workspace(std::move(*folder), std::move(input_name));
}

campaign::RunPaths Workspace::run_paths() const {
  return {path() + "/" + outputs_name(), path() + "/" + input_name_, path() + "/" + kMapName,
          path() + "/" + kControlMapName};
}

void Workspace::reset_solver() const {
  remove_outputs();
  remove_entry(folder_, kMapName);
}

void Workspace::clear_control_map() const { remove_entry(folder_, kControlMapName); }

void Workspace::remove_outputs() const {
  if (::unlinkat(folder_.get(), outputs_name().c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT) {
    remove_entry(folder_, outputs_name());
  }
}

void Workspace::write_solver_map(const campaign::Bits& bits) const {
  remove_entry(folder_, kMapName);
  if (!bits.empty()) std::ignore = write_new_file(folder_, kMapName, campaign::map_of(bits, kSolverMapBytes));
}

campaign::Bits Workspace::read_solver_map() const {
  const auto file = open_file(folder_, kMapName, O_RDONLY | O_NONBLOCK);
  const auto map = file ? read_at(*file, 0, kSolverMapBytes + 1) : file.error();
  return map && map->size() == kSolverMapBytes ? campaign::bits_of(*map) : campaign::Bits{};
}

Io<Done> Workspace::remove_all_but_maps() const {
  const auto names = list_folder(folder_);
  if (!names) return names.error();
  for (const std::string& name : *names) {
    if (name != kMapName && name != kControlMapName) remove_entry(folder_, name);
  }
  return Done{};
}

Io<Done> Workspace::prepare_replay(std::string_view input) const {
  const Io<Done> removed = remove_all_but_maps();
  return removed ? write_new_file(folder_, input_name_, input) : removed;
}

Io<Done> Workspace::prepare(std::string_view input) {
  remove_outputs();
  if (const Io<Done> removed = remove_all_but_maps(); !removed) return removed;
  ++runs_;
  const auto made = make_folder(folder_, outputs_name());
  return made ? write_new_file(folder_, input_name_, input) : made;
}

campaign::OutputListing Workspace::list_outputs(std::uint64_t limit) const {
  const auto outputs = open_file(folder_, outputs_name(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!outputs) return outputs.error();
  std::vector<campaign::OutputEntry> entries;
  for (std::vector<std::string> folders{""}; !folders.empty();) {
    const std::string prefix = std::move(folders.back());
    folders.pop_back();
    const auto inner = prefix.empty() ? Descriptor() : open_folder(*outputs, prefix);
    const auto names = inner ? list_folder(prefix.empty() ? *outputs : *inner) : inner.error();
    if (!names && prefix.empty()) return names.error();
    for (std::size_t index = 0; names && index < names->size() && entries.size() < limit; ++index) {
      campaign::OutputEntry& entry = entries.emplace_back(campaign::OutputEntry{prefix + (*names)[index]});
      const auto found = status(*outputs, entry.path);
      if (!found && prefix.empty() && campaign::is_disk_fault(found.error())) return found.error();
      if (found && S_ISDIR(found->st_mode)) folders.push_back(entry.path + "/");
      if (!found || !S_ISREG(found->st_mode)) continue;
      entry.regular = true;
      entry.bytes = static_cast<std::uint64_t>(found->st_size);
      entry.modified_at =
          std::chrono::seconds(found->st_mtim.tv_sec) + std::chrono::nanoseconds(found->st_mtim.tv_nsec);
    }
  }
  return entries;
}

Io<Done> Workspace::check_space(bool by_writing) const {
  struct statvfs disk {};
  if (auto read = system_action("statvfs", path(), [&] { return ::fstatvfs(folder_.get(), &disk); }); !read) {
    return read;
  }
  const bool no_blocks = disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < kLeastFreeBytes;
  if (no_blocks || (disk.f_files > 0 && disk.f_favail == 0)) return IoError{"statvfs", path(), ENOSPC};
  if (!by_writing) return Done{};
  // Only a write shows an exhausted quota.
  auto written = write_new_file(folder_, kSpaceName, std::string(disk.f_bsize, '\0'));
  remove_entry(folder_, kSpaceName);
  return written;
}

Io<campaign::OutputsRead> Workspace::read_outputs(const campaign::RunOutputs& outputs) const {
  campaign::OutputsRead contents;
  for (const campaign::OutputEntry& entry : outputs.usable) {
    const auto file = open_file(folder_, outputs_name() + "/" + entry.path, O_RDONLY);
    contents.push_back(file ? read_at(*file, 0, entry.bytes) : file.error());
  }
  if (const Io<Done> space = check_space(outputs.wrote); !space) return space.error();
  return contents;
}

}  // namespace mpid
