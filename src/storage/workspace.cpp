#include "storage/workspace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/text.hpp"
#include "campaign/target.hpp"

namespace mpid {
namespace {

constexpr const char* kInputName = "input";
constexpr const char* kMapName = "solver-map";
constexpr const char* kSpaceName = "space-check";
/// Less than this counts as full: another worker may have freed a little since a write failed.
constexpr std::uint64_t kLeastFreeBytes = 1U << 20U;

Io<Done> write_new_file(const Descriptor& folder, const std::string& name, std::string_view content) {
  auto file = open_file(folder, name, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return file.error();
  const auto written = write_at(*file, content, 0);
  return written ? file->close() : written;
}

/// A target may have left anything in the place of a file. What cannot be removed stays for the keeper.
void remove_entry(const Descriptor& folder, const std::string& name) {
  const auto unlinked = unlink(folder, name);
  if (unlinked || unlinked.error().number == ENOENT) return;
  std::error_code ignored;
  std::filesystem::remove_all(folder.name() + "/" + name, ignored);
}

}  // namespace

Workspace::Workspace(std::string path, Descriptor folder, OutputLimits limits)
    : path_(std::move(path)), folder_(std::move(folder)), limits_(limits) {}

Io<Workspace> Workspace::create(OutputLimits limits) {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code ignored;
  const auto parent = std::filesystem::absolute(chosen != nullptr && *chosen != 0 ? chosen : "/tmp", ignored);
  std::string path = parent / "symcc-worker-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) {
    const int number = errno;
    return IoError{"mkdtemp", parent, number};
  }
  auto folder = open_folder(path);
  if (!folder) return folder.error();
  return Workspace(path, std::move(*folder), limits);
}

std::string Workspace::outputs_name() const { return fmt::format("outputs-{}", runs_); }
std::string Workspace::outputs_path() const { return path_ + "/" + outputs_name(); }
std::string Workspace::input_path() const { return path_ + "/" + kInputName; }
std::string Workspace::solver_map_path() const { return path_ + "/" + kMapName; }

void Workspace::reset_solver_map() const { remove_entry(folder_, kMapName); }

void Workspace::remove_outputs() const {
  if (::unlinkat(folder_.get(), outputs_name().c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT) {
    remove_entry(folder_, outputs_name());
  }
}

Io<Done> Workspace::prepare(std::string_view input) {
  remove_outputs();
  remove_entry(folder_, kInputName);
  ++runs_;
  const auto made = make_folder(folder_, outputs_name());
  return made ? write_new_file(folder_, kInputName, input) : made;
}

std::optional<std::string> Workspace::excess() const {
  std::uint64_t objects = 0;
  std::uint64_t hints = 0;
  std::uint64_t bytes = 0;
  std::error_code unreadable;
  for (std::filesystem::recursive_directory_iterator entry(outputs_path(), unreadable), end; entry != end;
       entry.increment(unreadable)) {
    ++(campaign::is_hint_file(entry->path().native()) ? hints : objects);
    if (std::error_code gone; !entry->is_symlink(gone) && entry->is_regular_file(gone)) {
      const std::uintmax_t size = entry->file_size(gone);
      bytes += gone ? 0 : size;
    }
    if (std::max(objects, hints) > limits_.objects) {
      return fmt::format("its run wrote more than {} outputs (SYMCC_STANDALONE_RESULT_MAX_OBJECTS)",
                         limits_.objects);
    }
    if (bytes > limits_.total_bytes) {
      return fmt::format("its run wrote more than {} bytes (SYMCC_STANDALONE_RESULT_MAX_BYTES)",
                         limits_.total_bytes);
    }
  }
  return std::nullopt;
}

Io<Done> Workspace::check_space(bool by_writing) const {
  struct statvfs disk {};
  if (auto read = system_action("statvfs", path_, [&] { return ::fstatvfs(folder_.get(), &disk); }); !read) {
    return read;
  }
  const bool no_blocks = disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < kLeastFreeBytes;
  if (no_blocks || (disk.f_files > 0 && disk.f_favail == 0)) return IoError{"statvfs", path_, ENOSPC};
  if (!by_writing) return Done{};
  // Only a write shows an exhausted quota.
  auto written = write_new_file(folder_, kSpaceName, std::string(disk.f_bsize, '\0'));
  remove_entry(folder_, kSpaceName);
  return written;
}

Io<Harvest> Workspace::harvest(bool last_may_be_torn) {
  if (auto broken = excess()) {
    remove_outputs();
    return Harvest{.outputs = {}, .wrote = true, .dropped = true, .objection = std::move(*broken)};
  }
  auto harvest = read_outputs(last_may_be_torn);
  if (!harvest) return harvest;
  if (const auto space = check_space(harvest->wrote); !space) return space.error();
  return harvest;
}

Io<Harvest> Workspace::read_outputs(bool last_may_be_torn) const {
  Harvest harvest;
  const auto object = [&](std::string objection) {
    harvest.wrote = harvest.dropped = true;
    harvest.objection = std::move(objection);
  };
  const auto is_disk_fault = [](const IoError& error) {
    return error.number != ENOENT && error.number != EACCES && error.number != ENOTDIR &&
           error.number != ELOOP;
  };

  const auto folder = open_file(folder_, outputs_name(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  const auto names = folder ? list_folder(*folder) : folder.error();
  if (!names) {
    if (is_disk_fault(names.error())) return names.error();
    object("its run removed or replaced the output folder");
    return harvest;
  }
  std::vector<Entry> files;
  for (const std::string& name : *names) {
    if (campaign::is_hint_file(name)) continue;
    const auto found = status(*folder, name);
    if (!found && is_disk_fault(found.error())) return found.error();
    if (!found || !S_ISREG(found->st_mode)) {
      object(fmt::format("its run left {}, which is not a regular file", one_line(name)));
    } else if (static_cast<std::uint64_t>(found->st_size) > limits_.file_bytes) {
      object("its run wrote an output larger than SYMCC_STANDALONE_INPUT_MAX_BYTES");
    } else {
      files.push_back({name, *found});
    }
  }
  harvest.wrote = harvest.wrote || !files.empty();
  std::ranges::sort(files, {}, [](const Entry& file) {
    return std::tie(file.status.st_mtim.tv_sec, file.status.st_mtim.tv_nsec, file.name);
  });
  if (last_may_be_torn && !files.empty()) {
    files.pop_back();
    harvest.dropped = true;
  }
  for (const Entry& entry : files) {
    const auto file = open_file(*folder, entry.name, O_RDONLY);
    auto content = file ? read_at(*file, 0, static_cast<std::size_t>(entry.status.st_size)) : file.error();
    if (content) {
      harvest.outputs.push_back(campaign::Input::of(std::move(*content)));
    } else if (is_disk_fault(content.error())) {
      return content.error();
    } else {
      object(fmt::format("its run left {}, which cannot be read", one_line(entry.name)));
    }
  }
  return harvest;
}

}  // namespace mpid
