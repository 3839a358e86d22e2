// The calls of a Client that read or write an open file.
#include "sim/file_system.hpp"

namespace mpid::sim {
namespace {

void overwrite(std::string& content, std::size_t offset, const std::string& data) {
  content.resize(std::max(content.size(), offset + data.size()));
  content.replace(offset, data.size(), data);
}

}  // namespace

Io<std::string> Client::read_or_write(const ScratchFile& file, const Op& op) {
  const bool writes = op.call == Call::kWrite || op.call == Call::kAppend || op.call == Call::kStore;
  const SystemCall call = writes ? SystemCall::kWrite : SystemCall::kRead;
  if (auto entered = enter(call, file); !entered) return entered;
  Handle& handle = open_.at(file);
  if (server_.active(FaultKind::kMandatoryLocks, host_) &&
      server_.conflicts(*handle.inode, holding(handle, {})))
    return failed(call, file, EACCES);
  const Fault* dropped = server_.active(FaultKind::kLocksDropped, host_);
  if (dropped != nullptr && dropped->error_number != 0 && handle.inode->dropped.contains(rank_)) {
    return failed(call, file, dropped->error_number);
  }
  if (!writes) return read(handle, op);
  write(handle, op);
  return std::string();
}

// A client without fresh data remembers the content and its size, or the size alone. One without shared
// mappings never reads a mapped page again.
std::string Client::read(Handle& handle, const Op& op) {
  const ScratchFile& file = handle.inode->file;
  const Seconds now = server_.world.now();
  std::string content = handle.inode->content;
  if (!handle.locked && !handle.page) handle.page = content;
  if (op.call == Call::kLoad) {
    if (breaks(Guarantee::kSharedMmap, file) != nullptr) content = handle.page.value();
  } else if (const Fault* fault = breaks(Guarantee::kFreshData, file)) {
    if (!fault->other_way) content = handle.content.get(content, now);
    if (op.call == Call::kSize) return std::to_string(handle.size.get(content.size(), now));
  }
  if (op.call == Call::kSize) return std::to_string(content.size());
  return content.substr(std::min(op.offset, content.size()), op.length > 0 ? op.length : kMaxValueBytes);
}

// A client without atomic appends writes where its own last append ended: always, or only until it has
// overwritten one record. One without locked appends writes at the size that it remembers. One without
// disjoint writes later writes back the whole page.
void Client::write(Handle& handle, const Op& op) {
  const ScratchFile& file = handle.inode->file;
  std::string& content = handle.inode->content;
  std::size_t offset = op.call == Call::kAppend ? content.size() : op.offset;
  if (op.call == Call::kAppend && handle.locked && breaks(Guarantee::kLockedAppend, file) != nullptr) {
    offset = handle.size.get(offset, server_.world.now());
    handle.size.value += op.data.size();
  } else if (const Fault* fault = op.call == Call::kAppend && !handle.locked
                                      ? breaks(Guarantee::kAtomicAppend, file)
                                      : nullptr) {
    if (!fault->other_way || !handle.overwrote) offset = handle.end_of_last_append.value_or(offset);
    handle.overwrote |= offset < content.size();
    handle.end_of_last_append = offset + op.data.size();
  } else if (op.call == Call::kWrite && !handle.locked && handle.page && file.purpose == Purpose::kLabelled &&
             breaks(Guarantee::kDisjointWrites, file) != nullptr) {
    overwrite(*handle.page, offset, op.data);
    handle.page_is_dirty = true;
  }
  overwrite(content, offset, op.data);
}

}  // namespace mpid::sim
