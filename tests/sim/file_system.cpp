#include "sim/file_system.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "base/ensure.hpp"

namespace mpid::sim {
namespace {

constexpr std::uint32_t kFirstLocalDomain = 1000;

std::string call_text(Call call, const LockFile& file) {
  constexpr std::array kCalls{"open", "lock", "unlock", "write", "read", "stat", "close"};
  return fmt::format("{}({})", kCalls.at(static_cast<std::size_t>(call)), file.name());
}

FailedCall failed(Call call, const LockFile& file, int number) {
  return {number, fmt::format("{}: errno {}", call_text(call, file), number)};
}

}  // namespace

const Fault* Server::active(Trouble trouble, std::uint32_t host, const LockKind* kind,
                            const Call* call) const {
  for (const Fault& fault : scenario_.faults) {
    if (fault.trouble == trouble && fault.at <= now_ && fault.on_host(host) &&
        (kind == nullptr || fault.on_kind(*kind)) && (call == nullptr || fault.call == *call)) {
      return &fault;
    }
  }
  return nullptr;
}

void Server::strike(const Fault& fault) {
  for (auto& [name, inode] : files) {
    if (inode->file.purpose != Purpose::kRound || !fault.on_kind(inode->file.kind)) continue;
    const bool decides = Fault{.kinds = scenario_.settings.locks}.on_kind(inode->file.kind);
    for (auto holding = inode->holdings.begin(); holding != inode->holdings.end();) {
      const auto [owner, host, free_at] = holding->second;
      const bool hit = fault.on_host(host) && free_at == kNever.time_since_epoch();
      if (hit && decides && inode->robbed.emplace(owner, robberies.size()).second)
        robberies.push_back({now_});
      holding = hit ? inode->holdings.erase(holding) : std::next(holding);
    }
    if (fault.trouble == Trouble::kFilesReplaced) inode = std::make_shared<Inode>(Inode{inode->file});
  }
}

ProbeReport Client::probe() {
  for (const Fault& fault : server_.scenario().faults) {
    if (fault.trouble == Trouble::kProbeThrows && fault.rank == rank_)
      throw std::runtime_error("probe broke");
  }
  enter(Call::kOpen, {});
  return {Capability{{.type = "model", .device = server_.scenario().one_mount ? 0 : host_}}};
}

std::uint32_t Client::store() const { return server_.active(Trouble::kPrivateFolder, host_) ? host_ + 1 : 0; }

CallStatus Client::make_scratch() {
  server_.scratch_folders.insert(store());
  return std::nullopt;
}

CallStatus Client::remove_scratch() {
  server_.scratch_folders.erase(store());
  return std::nullopt;
}

CallStatus Client::enter(Call call, const LockFile& file) {
  ++server_.calls;
  if (stuck_in_.empty() && server_.active(Trouble::kCallHangs, host_, &file.kind, &call)) {
    stuck_in_ = call_text(call, file);
  }
  if (!stuck_in_.empty()) return failed(call, file, EINTR);
  if (const Fault* fault = server_.active(Trouble::kCallFails, host_, &file.kind, &call)) {
    return failed(call, file, fault->error_number);
  }
  if (call != Call::kOpen && !open_.contains(file)) return failed(call, file, EBADF);
  return std::nullopt;
}

CallStatus Client::open(const LockFile& file, bool creating) {
  if (CallStatus status = enter(Call::kOpen, file)) return status;
  ensure(!open_.contains(file), "a process has one descriptor for a lock file");
  const Server::Name name{store(), file};
  if (creating && server_.scratch_folders.contains(store())) {
    if (!server_.files.emplace(name, std::make_shared<Server::Inode>(Server::Inode{file})).second) {
      return failed(Call::kOpen, file, EEXIST);
    }
  } else if (!server_.files.contains(name) || server_.remembered_misses.contains({host_, file})) {
    if (server_.active(Trouble::kCachedMisses, host_)) server_.remembered_misses.emplace(host_, file);
    return failed(Call::kOpen, file, ENOENT);
  }
  const std::vector<std::uint32_t>& domains = server_.scenario().domain_of_host;
  std::uint32_t domain = domains.empty() ? 0 : domains.at(host_);
  if (server_.active(Trouble::kLocalLocks, host_, &file.kind)) domain = kFirstLocalDomain + host_;
  open_[file] = {server_.files.at(name), domain};
  return std::nullopt;
}

void Client::close(const LockFile& file) {
  if (enter(Call::kClose, file)) return;
  release(open_.at(file));
  open_.erase(file);
}

void Client::close_all() {
  while (!open_.empty() && stuck_in_.empty()) close(LockFile(open_.begin()->first));
}

const Server::Holding* Client::rival(const Handle& handle) const {
  const auto holding = handle.inode->holdings.find(handle.domain);
  if (holding == handle.inode->holdings.end()) return nullptr;
  return holding->second.owner != rank_ && holding->second.free_at > server_.now() ? &holding->second
                                                                                   : nullptr;
}

CallStatus Client::try_lock(const LockFile& file) {
  if (CallStatus status = enter(Call::kLock, file)) return status;
  const Handle& handle = open_.at(file);
  if (rival(handle) != nullptr) {
    if (const Fault* odd = server_.active(Trouble::kRefusesWith, host_, &file.kind)) {
      return failed(Call::kLock, file, odd->error_number);
    }
    return failed(Call::kLock, file, server_.active(Trouble::kMandatoryLocks, host_) ? EACCES : EAGAIN);
  }
  handle.inode->holdings[handle.domain] = {rank_, host_};
  return std::nullopt;
}

CallStatus Client::unlock(const LockFile& file) {
  if (CallStatus status = enter(Call::kUnlock, file)) return status;
  release(open_.at(file));
  return std::nullopt;
}

void Client::release(const Handle& handle) {
  Server::Inode& inode = *handle.inode;
  if (const auto robbed = inode.robbed.extract(rank_))
    server_.robberies[robbed.mapped()].until = server_.now();
  const auto holding = inode.holdings.find(handle.domain);
  if (holding == inode.holdings.end() || holding->second.owner != rank_) return;
  const Fault* late = server_.active(Trouble::kLateRelease, host_);
  Seconds delay = late != nullptr ? late->length : Seconds{0};
  if (server_.active(Trouble::kNeverReleases, host_, &inode.file.kind)) delay = Seconds{1e9};
  holding->second.free_at = std::min(holding->second.free_at, server_.now() + delay);
}

CallStatus Client::enter_io(Call call, const LockFile& file) {
  if (CallStatus status = enter(call, file)) return status;
  const Handle& handle = open_.at(file);
  if (server_.active(Trouble::kMandatoryLocks, host_) && rival(handle)) return failed(call, file, EACCES);
  const Fault* dropped = server_.active(Trouble::kLocksDropped, host_);
  if (dropped != nullptr && dropped->error_number != 0 && handle.inode->robbed.contains(rank_)) {
    return failed(call, file, dropped->error_number);
  }
  return std::nullopt;
}

CallStatus Client::write(const LockFile& file, std::string_view content) {
  if (CallStatus status = enter_io(Call::kWrite, file)) return status;
  Server::Inode& inode = *open_.at(file).inode;
  inode.stale_content = std::exchange(inode.content, content);
  return std::nullopt;
}

CallStatus Client::read(const LockFile& file, std::string& content) {
  if (CallStatus status = enter_io(Call::kRead, file)) return status;
  const Server::Inode& inode = *open_.at(file).inode;
  content = server_.active(Trouble::kStaleData, host_, &file.kind) ? inode.stale_content : inode.content;
  return std::nullopt;
}

CallStatus Client::compare_with_path(const LockFile& file, bool& same) {
  if (CallStatus status = enter(Call::kStat, file)) return status;
  const auto named = server_.files.find({store(), file});
  if (named == server_.files.end()) return failed(Call::kStat, file, ENOENT);
  same = named->second == open_.at(file).inode;
  return std::nullopt;
}

CallStatus Client::lock_in_child(const LockFile& file) {
  Client& child = *(children_[file] = std::make_unique<Client>(server_, -1 - rank_, host_));
  CallStatus status = child.open(file);
  if (!status) status = child.try_lock(file);
  if (stuck_in_.empty()) stuck_in_ = child.stuck_in_;
  return status;
}

void Client::kill_child(const LockFile& file) {
  if (const auto child = children_.extract(file)) child.mapped()->close_all();
}

}  // namespace mpid::sim
