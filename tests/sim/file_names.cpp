// The calls of a Client that take a path.
#include "sim/file_system.hpp"

namespace mpid::sim {

Io<std::string> Client::by_path(const ScratchFile& file, const Op& op) {
  if (file.purpose == Purpose::kFolder) {
    op.call == Call::kMakeFolder ? void(server_.scratch_folders.insert(volume()))
                                 : void(server_.scratch_folders.erase(volume()));
    // Only a job on one host makes the folder again. Others keep the files, which are counted at the end.
    if (server_.history.topology.hosts == 1) server_.files.clear();
    return std::string();
  }
  if (op.call == Call::kStatPath) return stat_path(file);
  if (auto entered = enter(SystemCall::kOpen, file); !entered) return entered;
  switch (op.call) {
    case Call::kCreate: return open(file, create(file));
    case Call::kOpen:
    case Call::kOpenToAppend: return open(file, find(file));
    case Call::kReadUncached:
    case Call::kReadByPath: return read_by_path(file);
    case Call::kRemoveFolder:
    case Call::kUnlink: {
      const auto found = server_.files.find({volume(), file});
      if (found == server_.files.end()) return std::string();
      if (found->second->is_folder != (op.call == Call::kRemoveFolder))
        return failed(SystemCall::kOpen, file, found->second->is_folder ? EISDIR : ENOTDIR);
      server_.files.erase(found);
      return std::string();
    }
    case Call::kRenameTo: {
      const auto source = server_.files.extract({volume(), file});
      if (!source) return failed(SystemCall::kOpen, file, ENOENT);
      InodePointer& target = server_.files[{volume(), file.sibling(op.data)}];
      source.mapped()->predecessors = target ? target->predecessors + 1 : 0;
      target = source.mapped();
      return std::string();
    }
    default: {  // A folder and a link are names like any other.
      const Io<InodePointer> made = create(file);
      if (made) (*made)->is_folder = op.call == Call::kMakeFolder;
      const auto source = server_.files.find({volume(), file.sibling(op.data)});
      if (made && op.call == Call::kLinkFrom && source != server_.files.end())
        source->second->has_second_name = true;
      return made ? Io<std::string>(std::string()) : made.error();
    }
  }
}

// A client without exclusive creation trusts that a name is still free: one that it has looked up a moment
// ago, or in a race one that was free when its last call ended.
Io<Client::InodePointer> Client::create(const ScratchFile& file) {
  const Seconds now = server_.world.now();
  if (!server_.scratch_folders.contains(volume())) return failed(SystemCall::kOpen, file, ENOENT);
  const Seconds last_call = file.round > 0 ? std::exchange(last_creation_[file.label], now) : kForever;
  const auto [entry, fresh] = server_.files.emplace(Server::Name{volume(), file}, server_.new_inode(file));
  if (fresh) return entry->second;
  const Fault* fault = breaks(Guarantee::kExclusiveCreate, file);
  const bool looks_free =
      fault != nullptr && (fault->other_way ? entry->second->made_at >= last_call
                                            : names_.contains(file) && now < names_.at(file).until);
  return looks_free ? Io<InodePointer>(entry->second) : failed(SystemCall::kOpen, file, EEXIST);
}

Io<Client::InodePointer> Client::find(const ScratchFile& file) {
  const Server::Name name{volume(), file};
  const auto found = server_.files.find(name);
  if (found != server_.files.end() && !server_.remembered_misses.contains({host_, name}))
    return found->second;
  if (server_.active(FaultKind::kCachedMisses, host_)) server_.remembered_misses.emplace(host_, name);
  return failed(SystemCall::kOpen, file, ENOENT);
}

Io<std::string> Client::open(const ScratchFile& file, const Io<InodePointer>& inode) {
  constexpr std::uint32_t kFirstLocalDomain = 1000;
  ensure(!open_.contains(file), "a process has one descriptor for a lock file");
  if (!inode) return inode.error();
  const std::vector<std::uint32_t>& domains = server_.scenario.domain_of_host;
  std::uint32_t domain = domains.empty() ? 0 : domains.at(host_);
  if (server_.active(FaultKind::kLocalLocks, host_, &file.kind)) domain = kFirstLocalDomain + host_;
  open_[file] = {*inode, domain};
  return std::string();
}

// A client without atomic renames remembers the old file while that has a second name, or finds none if the
// name has changed hands many times and again since its last read. One without close-to-open remembers the
// old content.
Io<std::string> Client::read_by_path(const ScratchFile& file) {
  const Seconds now = server_.world.now();
  const Io<InodePointer> found = find(file);
  if (!found) return found.error();
  InodePointer inode = *found;
  if (const Fault* fault = breaks(Guarantee::kAtomicRename, file)) {
    if (!fault->other_way) {
      if (const InodePointer cached = names_[file].get(inode, now); cached->has_second_name) inode = cached;
    } else if (std::exchange(names_[file].value, inode) != inode && inode->predecessors > 1) {
      return failed(SystemCall::kOpen, file, ENOENT);
    }
  }
  if (breaks(Guarantee::kCloseToOpen, file) == nullptr) return inode->content;
  return closed_files_[inode->number].get(inode->content, now);
}

Io<std::string> Client::stat_path(const ScratchFile& file) {
  if (auto entered = enter(SystemCall::kStat, file); !entered) return entered;
  const auto named = server_.files.find({volume(), file});
  if (named != server_.files.end()) return std::to_string(named->second->number);
  names_[file].get(nullptr, server_.world.now());
  return failed(SystemCall::kStat, file, ENOENT);
}

}  // namespace mpid::sim
