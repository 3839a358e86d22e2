#include "lockfs/witness_files.hpp"

#include <fcntl.h>

#include "lockfs/mount_table.hpp"
#include "lockfs/placement.hpp"
#include "os/entropy.hpp"

namespace mpid {
namespace {

constexpr std::size_t kLongestCard = 4096;

/// Names the whole path in an error, where the call has named only its last part.
template <typename Value>
Io<Value> about(const std::string& path, Io<Value> result) {
  if (result) return result;
  return IoError{result.error().call, path, result.error().number};
}

Io<Descriptor> locate_without_links(const std::filesystem::path& path) {
  Io<Descriptor> folder = locate("/");
  for (const std::filesystem::path& name : path.relative_path()) {
    if (folder) folder = open_file(*folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  }
  return folder;
}

/// Calls `call` with the folder that `path` is in, and its name there.
template <typename Call>
auto in_parent(const std::filesystem::path& path, Call call) {
  const Io<Descriptor> parent = locate_without_links(path.parent_path());
  return about(path, parent ? call(*parent, path.filename().string()) : parent.error());
}

Io<Descriptor> open_without_links(const std::string& path, int flags) {
  return in_parent(path, [&](const Descriptor& parent, const std::string& name) {
    return open_file(parent, name, flags | O_NOFOLLOW);
  });
}

Io<FileFacts> facts_of(const Io<struct stat>& found) {
  if (!found) return found.error();
  return FileFacts{found->st_uid, file_identity(*found)};
}

/// Whatever the umask is. Some mounts have no modes, so a failure is none.
void set_mode(const Descriptor& file, mode_t mode) {
  std::ignore = system_action("chmod", file.name(), [&] { return ::fchmod(file.get(), mode); });
}

}  // namespace

// With --scratch the job's command may remove DIR. It is then looked for where it was.
Io<Surroundings> WitnessFiles::look_around() {
  const Io<std::filesystem::path> real = without_links(directory_);
  if (!real && real_directory_.empty()) return real.error();
  if (real) real_directory_ = *real;
  nearest_ = {};
  Surroundings around;
  for (std::filesystem::path path = real_directory_;; path = path.parent_path()) {
    Io<Descriptor> folder = locate(path);
    if (!folder && around.folders.empty()) {
      const int number = folder.error().number;
      if (number != ENOENT && number != ENOTDIR && number != ESTALE) return folder.error();
      around.has_directory = false;
    } else if (folder) {
      const Io<bool> same = around.folders.empty() ? true : on_one_mount(nearest_, *folder);
      if (!same || !*same) break;
      // A real open makes NFS forget the names that it has missed in the folder.
      std::ignore = open_folder(*folder, ".");
      if (around.folders.empty()) nearest_ = std::move(*folder);
      around.folders.push_back(path);
    }
    if (!path.has_relative_path()) break;
  }
  const Io<bool> held = held_.get() < 0 ? true : on_one_mount(held_, nearest_);
  const Io<Mount> mount = held ? mount_of(nearest_) : held.error();
  if (!mount) return mount.error();
  around.mount = *mount;
  around.on_held_mount = *held;
  return around;
}

std::string WitnessFiles::new_name() { return random_name(); }

Io<Listing> WitnessFiles::list(const std::string& path, std::size_t most) {
  const Io<Descriptor> folder = about(path, locate_without_links(path));
  const Io<FileFacts> facts = folder ? about(path, facts_of(status(*folder))) : folder.error();
  if (!facts) return facts.error();
  Listing listing{facts->owner};
  const auto add = [&](std::string_view name) { listing.names.emplace_back(name); };
  const Io<Done> listed = about(path, visit_folder(*folder, add, most));
  return listed ? Io<Listing>(std::move(listing)) : listed.error();
}

Io<FileFacts> WitnessFiles::stat(const std::string& path) {
  return in_parent(
      path, [](const Descriptor& parent, const std::string& name) { return facts_of(status(parent, name)); });
}

Io<Done> WitnessFiles::make_folder(const std::string& path, Writers writers) {
  const Io<Done> made = in_parent(path, mpid::make_folder);
  const Io<Descriptor> folder = made ? open_without_links(path, O_RDONLY | O_DIRECTORY) : made.error();
  const Io<struct stat> found = folder ? status(*folder) : folder.error();
  if (!found) return found.error();
  // Without the inherited bit, questions would count against the quota of another group.
  set_mode(*folder, (found->st_mode & S_ISGID) | (writers == Writers::kEveryone ? 01777U : 0755U));
  return Done{};
}

Io<Done> WitnessFiles::rename(const std::string& from, const std::string& to) {
  return in_parent(from, [&](const Descriptor& from_folder, const std::string& from_name) {
    return in_parent(to, [&](const Descriptor& to_folder, const std::string& to_name) {
      return mpid::rename(from_folder, from_name, to_folder, to_name);
    });
  });
}

Io<Done> WitnessFiles::remove(const std::string& path) {
  return in_parent(path, [](const Descriptor& parent, const std::string& name) {
    const Io<Done> unlinked = unlink(parent, name);
    return unlinked ? unlinked : remove_folder(parent, name);
  });
}

Io<FileFacts> WitnessFiles::create(const std::string& path, const std::string& content) {
  Io<Descriptor> file = open_without_links(path, O_RDWR | O_CREAT | O_EXCL);
  if (!file) return file.error();
  set_mode(*file, 0644);
  const Io<Done> written = about(path, write_at(*file, content, 0));
  return written ? keep(path, std::move(*file)) : written.error();
}

Io<FileFacts> WitnessFiles::open(const std::string& path) {
  Io<Descriptor> file = open_without_links(path, O_RDONLY | O_NONBLOCK);
  return file ? keep(path, std::move(*file)) : file.error();
}

Io<FileFacts> WitnessFiles::keep(const std::string& path, Descriptor file) {
  const Io<bool> same = on_one_mount(nearest_, file);
  if (same && !*same) return IoError{"open", path, EXDEV};
  const Io<struct stat> found = about(path, same ? status(file) : same.error());
  if (found && !S_ISREG(found->st_mode)) return IoError{"open", path, EINVAL};
  if (found) ensure(open_.emplace(path, std::move(file)).second, "a file is open once, or its lock would go");
  return facts_of(found);
}

Io<std::string> WitnessFiles::read(const std::string& path) {
  return about(path, read_at(open_.at(path), 0, kLongestCard));
}

Io<Done> WitnessFiles::lock(const std::string& path, LockKind kind, LockMode mode) {
  return about(path, change_lock(open_.at(path), kind, mode));
}

Io<Done> WitnessFiles::close(const std::string& path) {
  auto entry = open_.extract(path);
  return entry ? about(path, entry.mapped().close()) : Done{};
}

}  // namespace mpid
