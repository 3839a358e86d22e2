#include "storage/scratch_disk.hpp"

#include <fcntl.h>

#include <utility>

namespace mpid {
namespace {

FailedCall failed(const IoError& error) { return {error.number, error.text()}; }

template <typename Value>
CallStatus status_of(const Io<Value>& result) {
  return result ? CallStatus{} : failed(result.error());
}

}  // namespace

ScratchDisk::ScratchDisk(ProbePlan plan, const std::string& start_id)
    : plan_(std::move(plan)), scratch_(".symcc-litmus-" + start_id) {}

// Resolved for each use: a descriptor that was kept would go on using the old mount after a remount.
Io<Descriptor> ScratchDisk::directory() const { return open_file(plan_.directory, O_PATH | O_DIRECTORY); }

std::string ScratchDisk::path_of(const LockFile& file) const { return scratch_ + "/" + file.name(); }

CallStatus ScratchDisk::make_scratch() {
  const auto folder = directory();
  if (!folder) return failed(folder.error());
  const auto made = make_folder(*folder, scratch_);
  made_scratch_ = static_cast<bool>(made);
  return status_of(made);
}

CallStatus ScratchDisk::remove_scratch() {
  if (!std::exchange(made_scratch_, false)) return std::nullopt;
  const auto folder = directory();
  return folder ? status_of(remove_scratch_folder(*folder, scratch_)) : failed(folder.error());
}

// NFS grants an exclusive flock only on a descriptor that is open for writing.
CallStatus ScratchDisk::create(const LockFile& file) { return open_with(file, O_RDWR | O_CREAT | O_EXCL); }

CallStatus ScratchDisk::open(const LockFile& file) { return open_with(file, O_RDWR); }

CallStatus ScratchDisk::open_with(const LockFile& file, int flags) {
  if (open_.contains(file)) return failed({"a second open", path_of(file), EALREADY});
  const auto folder = directory();
  if (!folder) return failed(folder.error());
  auto opened = open_file(*folder, path_of(file), flags | O_NOFOLLOW);
  if (!opened) return failed(opened.error());
  open_.emplace(file, std::move(*opened));
  return std::nullopt;
}

void ScratchDisk::close_all() {
  children_.clear();
  open_.clear();
}

const Descriptor& ScratchDisk::descriptor(const LockFile& file) const {
  const auto found = open_.find(file);
  return found == open_.end() ? none_ : found->second;
}

CallStatus ScratchDisk::try_lock(const LockFile& file) {
  return status_of(mpid::try_lock(descriptor(file), file.kind));
}

CallStatus ScratchDisk::unlock(const LockFile& file) {
  return status_of(mpid::unlock(descriptor(file), file.kind));
}

CallStatus ScratchDisk::write(const LockFile& file, std::string_view content) {
  return status_of(write_at(descriptor(file), content, 0));
}

CallStatus ScratchDisk::read(const LockFile& file, std::string& content) {
  auto found = read_at(descriptor(file), 0, kStampSize);
  if (found) content = std::move(*found);
  return status_of(found);
}

CallStatus ScratchDisk::compare_with_path(const LockFile& file, bool& same) {
  const auto folder = directory();
  if (!folder) return failed(folder.error());
  const auto named = status(*folder, path_of(file));
  if (!named) return failed(named.error());
  const auto held = status(descriptor(file));
  if (!held) return failed(held.error());
  same = named->st_dev == held->st_dev && named->st_ino == held->st_ino;
  return std::nullopt;
}

CallStatus ScratchDisk::lock_in_child(const LockFile& file) {
  // `fork` can give EAGAIN and `open` EACCES, which must not pass for refusals of the lock.
  const auto not_tried = [](const IoError& error) { return FailedCall{ECHILD, error.text()}; };
  const auto folder = directory();
  if (!folder) return not_tried(folder.error());
  auto child = LockProcess::start(*folder, path_of(file), file.kind);
  if (!child) return not_tried(child.error());
  const auto attempt = (children_[file] = std::move(*child))->try_lock();
  if (!attempt) return not_tried(attempt.error());
  return *attempt == 0 ? CallStatus{} : failed({"a second process's lock", path_of(file), *attempt});
}

}  // namespace mpid
