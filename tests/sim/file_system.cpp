#include "sim/file_system.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "base/wire.hpp"
#include "proof/mount_checks.hpp"
#include "sim/trace.hpp"

namespace mpid::sim {

IoError Client::failed(SystemCall call, const ScratchFile& file, int number) {
  return {std::string(name(call)), file.name(), number};
}

ProbeReport Client::probe() {
  for (const Fault& fault : server_.scenario.faults) {
    if (fault.kind == FaultKind::kProbeThrows && fault.rank == rank_) throw std::runtime_error("probe broke");
  }
  std::ignore = enter(SystemCall::kOpen, {});
  if (server_.world.traced) trace_.emplace_back("local probe");
  return judge_probe(mount(), std::vector<Result<Done>>(kProbeChecks, Done{}), false);
}

Mount Client::mount() const {
  const auto& listed = server_.scenario.mount_of_host;
  Mount mount = listed.contains(host_) ? listed.at(host_) : Mount{.type = "model"};
  mount.device = server_.scenario.one_mount ? 0 : host_;
  return mount;
}

Io<std::string> Client::perform(const ScratchFile& file, const Op& op) {
  const bool was_stuck = !stuck_in_.empty();
  Io<std::string> result = dispatch(file, op);
  if (!server_.world.traced || was_stuck) return result;
  const std::string subject = (file.purpose == Purpose::kFolder ? "scratch folder" : file.name()) + ": ";
  if (trace_.empty() || !trace_.back().starts_with(subject)) {
    trace_.push_back(subject);
  } else {
    trace_.back() += ", ";
  }
  trace_.back() += name(op.call);
  if (!result)
    trace_.back() += !stuck_in_.empty()                  ? " (hangs)"
                     : is_refusal(result.error().number) ? " (refused)"
                                                         : " (fails)";
  return result;
}

Io<std::string> Client::dispatch(const ScratchFile& file, const Op& op) {
  switch (op.call) {
    case Call::kClose: return open_.contains(file) ? close(file) : std::string();
    case Call::kSync: break;
    case Call::kReadMount: return wire::encode(MountReading{mount()});
    case Call::kCloseAll: close_all(); break;
    case Call::kLock:
    case Call::kLockShared: return lock(file, op);
    case Call::kUnlock:
      if (auto entered = enter(SystemCall::kUnlock, file); !entered) return entered;
      release(open_.at(file), op);
      break;
    case Call::kWrite:
    case Call::kAppend:
    case Call::kStore:
    case Call::kRead:
    case Call::kSize:
    case Call::kLoad: return read_or_write(file, op);
    // It counts as part of the stat before it.
    case Call::kStatDescriptor: return std::to_string(open_.at(file).inode->number);
    case Call::kLockInChild: return lock_in_child(file);
    case Call::kKillChild:
      if (const auto child = children_.extract(file)) child.mapped()->close_all();
      break;
    default: return by_path(file, op);
  }
  return std::string();
}

Server::Volume Client::volume() const {
  return {folder_, server_.active(FaultKind::kPrivateFolder, host_) ? host_ + 1 : 0};
}

Io<std::string> Client::enter(SystemCall call, const ScratchFile& file) {
  ++server_.history.disk_calls;
  if (stuck_in_.empty() && server_.active(FaultKind::kCallHangs, host_, &file.kind, &call)) {
    stuck_in_ = fmt::format("{}({})", name(call), file.name());
  }
  if (!stuck_in_.empty()) return failed(call, file, EINTR);
  if (const Fault* fault = server_.active(FaultKind::kCallFails, host_, &file.kind, &call)) {
    return failed(call, file, fault->error_number);
  }
  if (call != SystemCall::kOpen && call != SystemCall::kStat && !open_.contains(file))
    return failed(call, file, EBADF);
  return std::string();
}

Io<std::string> Client::close(const ScratchFile& file) {
  if (auto entered = enter(SystemCall::kClose, file); !entered) return entered;
  Handle& handle = open_.at(file);
  if (handle.page_is_dirty) handle.inode->content = handle.page.value();
  release(handle, {});
  open_.erase(file);
  return std::string();
}

void Client::close_all() {
  if (witnesses) witnesses->client.withdraw();
  while (!open_.empty() && stuck_in_.empty()) std::ignore = close(ScratchFile(open_.begin()->first));
}

// As on 9p, a client without byte ranges locks the whole file.
Server::Holding Client::holding(const Handle& handle, const Op& op) const {
  Server::Holding wanted{
      .owner = rank_, .host = host_, .domain = handle.domain, .shared = op.call == Call::kLockShared};
  if (op.length > 0 && breaks(Guarantee::kByteRanges, handle.inode->file) == nullptr) {
    wanted.first = op.offset;
    wanted.end = op.offset + op.length;
  }
  return wanted;
}

Io<std::string> Client::lock(const ScratchFile& file, const Op& op) {
  if (auto entered = enter(SystemCall::kLock, file); !entered) return entered;
  Handle& handle = open_.at(file);
  Server::Holding wanted = holding(handle, op);
  // A client without shared locks takes an exclusive one, or none.
  if (const Fault* fault = breaks(Guarantee::kSharedLocks, file);
      fault != nullptr && wanted.shared && op.length == 0) {
    if (fault->other_way) return std::string();
    wanted.shared = false;
  }
  if (server_.conflicts(*handle.inode, wanted)) {
    if (const Fault* odd = server_.active(FaultKind::kRefusesWith, host_, &file.kind)) {
      return failed(SystemCall::kLock, file, odd->error_number);
    }
    return failed(SystemCall::kLock, file,
                  server_.active(FaultKind::kMandatoryLocks, host_) ? EACCES : EAGAIN);
  }
  server_.release(*handle.inode, wanted, Seconds{0});
  handle.inode->holdings.push_back(wanted);
  handle.locked = true;
  return std::string();
}

void Client::release(Handle& handle, const Op& op) {
  Server::Inode& inode = *handle.inode;
  if (const auto dropped = inode.dropped.extract(rank_))
    server_.history.dropped_locks[dropped.mapped()].until = server_.world.now();
  const Fault* late = server_.active(FaultKind::kLateRelease, host_);
  Seconds delay = late != nullptr ? late->length : Seconds{0};
  if (server_.active(FaultKind::kNeverReleases, host_, &inode.file.kind)) delay = Seconds{1e9};
  server_.release(inode, holding(handle, op), delay);
  handle.locked = false;
}

Io<std::string> Client::lock_in_child(const ScratchFile& file) {
  Client& child = *(children_[file] = std::make_unique<Client>(server_, -1 - rank_, host_, folder_));
  Io<std::string> result = child.by_path(file, {Call::kOpen});
  if (result) {
    result = child.lock(file, {Call::kLock});
    if (!result) result = IoError{kChildLock, file.name(), result.error().number};
  }
  if (stuck_in_.empty()) stuck_in_ = child.stuck_in_;
  return result;
}

}  // namespace mpid::sim
