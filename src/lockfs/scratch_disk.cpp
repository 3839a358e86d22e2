#include "lockfs/scratch_disk.hpp"

#include <fcntl.h>

#include <utility>

#include "base/wire.hpp"
#include "lockfs/placement.hpp"
#include "lockfs/sweep.hpp"

namespace mpid {
namespace {

constexpr int kOnlyResolve = O_PATH | O_DIRECTORY;

Io<std::string> no_value(const Io<Done>& done) {
  return done ? Io<std::string>(std::string()) : done.error();
}

Io<std::string> identity(const Io<struct stat>& found) {
  return found ? Io<std::string>(file_identity(*found)) : found.error();
}

std::size_t read_limit(const Op& op) { return op.length > 0 ? op.length : kMaxValueBytes; }

Io<std::string> size_of(const Io<struct stat>& found) {
  return found ? Io<std::string>(std::to_string(found->st_size)) : found.error();
}

Io<std::string> encoded(const Io<MountReading>& reading) {
  return reading ? Io<std::string>(wire::encode(*reading)) : reading.error();
}

}  // namespace

// A probe that has failed sweeps too, since dead jobs' files may be what has used the quota up.
ProbeReport ScratchDisk::probe() {
  ProbeReport report = probe_file_system(config_);
  start_sweep(config_.directory, config_.process_table);
  if (!config_.scratch.empty()) start_sweep(config_.scratch, config_.process_table);
  return report;
}

Io<std::string> ScratchDisk::perform(const ScratchFile& file, const Op& op) {
  static const Descriptor kNotOpen;  // Every call on it fails.
  const auto found = open_.find(file);
  const Descriptor& descriptor = found == open_.end() ? kNotOpen : found->second;
  const auto offset = static_cast<off_t>(op.offset);
  const auto lock = [&](LockMode mode) {
    return no_value(change_lock(descriptor, file.kind, mode, {offset, op.length}));
  };
  switch (op.call) {
    case Call::kLock: return lock(LockMode::kExclusive);
    case Call::kLockShared: return lock(LockMode::kShared);
    case Call::kUnlock: return lock(LockMode::kUnlocked);
    case Call::kWrite: return no_value(write_at(descriptor, op.data, offset));
    case Call::kAppend: return no_value(write_all(descriptor.get(), descriptor.name(), op.data));
    case Call::kSync: return no_value(sync(descriptor));
    case Call::kRead: return read_at(descriptor, offset, read_limit(op));
    case Call::kSize: return size_of(status(descriptor));
    case Call::kStore:
    case Call::kLoad: return through_mapping(descriptor, file, op);
    case Call::kStatDescriptor: return identity(status(descriptor));
    case Call::kClose: return no_value(close(file));
    case Call::kKillChild: children_.erase(file); return std::string();
    case Call::kCloseAll: close_all(); return std::string();
    case Call::kReadMount: return encoded(read_mount(config_.directory, config_.scratch));
    default: break;
  }
  if (file.purpose == Purpose::kFolder) return no_value(make_or_remove_scratch(op.call));
  if (!folder_) {
    Io<Descriptor> opened = open_scratch(kOnlyResolve);
    if (!opened) return opened.error();
    folder_ = std::move(*opened);
  }
  Io<std::string> value = perform_by_path(*folder_, file, op);
  if (value || value.error().number != ESTALE) return value;
  // A folder that another client has removed is stale too. A real open asks the server whether it is gone.
  const Io<Descriptor> again = open_scratch(O_RDONLY | O_DIRECTORY);
  return !again && again.error().number == ENOENT ? again.error() : value;
}

Io<Descriptor> ScratchDisk::open_scratch(int flags) const {
  const Io<Descriptor> directory = open_file(config_.scratch_parent(), kOnlyResolve);
  return directory ? open_file(*directory, scratch_, flags) : directory.error();
}

Io<Done> ScratchDisk::make_or_remove_scratch(Call call) const {
  ensure(call == Call::kMakeFolder || call == Call::kRemoveFolder,
         "the scratch folder is only made and removed");
  const Io<Descriptor> directory = open_file(config_.scratch_parent(), kOnlyResolve);
  if (!directory) return directory.error();
  return call == Call::kMakeFolder ? make_folder(*directory, scratch_)
                                   : remove_scratch_folder(*directory, scratch_);
}

Io<std::string> ScratchDisk::perform_by_path(const Descriptor& folder, const ScratchFile& file,
                                             const Op& op) {
  const std::string path = file.name();
  switch (op.call) {
    case Call::kMakeFolder: return no_value(make_folder(folder, path));
    case Call::kRemoveFolder: return no_value(remove_folder(folder, path));
    // NFS grants an exclusive flock only on a descriptor that is open for writing.
    case Call::kCreate: return no_value(open(folder, file, O_RDWR | O_CREAT | O_EXCL));
    case Call::kOpen: return no_value(open(folder, file, O_RDWR));
    case Call::kOpenToAppend: return no_value(open(folder, file, O_WRONLY | O_APPEND));
    case Call::kReadByPath:
    case Call::kReadUncached: {
      const Io<Descriptor> opened = open_file(folder, path, O_RDONLY | O_NOFOLLOW);
      if (opened && op.call == Call::kReadUncached) ::posix_fadvise(opened->get(), 0, 0, POSIX_FADV_DONTNEED);
      return opened ? read_at(*opened, 0, read_limit(op)) : opened.error();
    }
    case Call::kRenameTo: return no_value(rename(folder, path, folder, file.sibling(op.data).name()));
    case Call::kLinkFrom: return no_value(link(folder, file.sibling(op.data).name(), folder, path));
    case Call::kUnlink: return no_value(unlink(folder, path));
    case Call::kLockInChild: return no_value(lock_in_child(folder, file));
    default: ensure(op.call == Call::kStatPath, "every call is on a descriptor or on a path");
  }
  return identity(status(folder, path));
}

Io<std::string> ScratchDisk::through_mapping(const Descriptor& descriptor, const ScratchFile& file,
                                             const Op& op) {
  if (!mappings_.contains(file)) {
    Io<SharedMapping> mapped = SharedMapping::map(descriptor, kMaxValueBytes);
    if (!mapped) return mapped.error();
    mappings_.emplace(file, std::move(*mapped));
  }
  const SharedMapping& mapping = mappings_.at(file);
  return op.call == Call::kLoad ? mapping.load(op.length) : no_value(mapping.store(op.data));
}

WitnessReport ScratchDisk::look(const LookForWitnesses& request) {
  WitnessReport report = witnesses_.look(request);
  witness_files_.end_request();
  return report;
}

void ScratchDisk::close_all() {
  children_.clear();
  mappings_.clear();
  open_.clear();
  witnesses_.withdraw();
}

Io<Done> ScratchDisk::close(const ScratchFile& file) {
  mappings_.erase(file);
  auto entry = open_.extract(file);
  return entry ? entry.mapped().close() : Done{};
}

Io<Done> ScratchDisk::open(const Descriptor& folder, const ScratchFile& file, int flags) {
  if (open_.contains(file)) return IoError{"a second open", file.name(), EALREADY};
  auto opened = open_file(folder, file.name(), flags | O_NOFOLLOW);
  if (!opened) return opened.error();
  open_.emplace(file, std::move(*opened));
  return Done{};
}

Io<Done> ScratchDisk::lock_in_child(const Descriptor& folder, const ScratchFile& file) {
  auto child = LockProcess::start(folder, file.name(), file.kind);
  const Io<int> attempt = child ? (children_[file] = std::move(*child))->try_lock() : child.error();
  if (!attempt) return attempt.error();
  return *attempt == 0 ? Io<Done>(Done{}) : IoError{kChildLock, file.name(), *attempt};
}

}  // namespace mpid
