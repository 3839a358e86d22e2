/// The functions of the C library and of MPI that LD_PRELOAD replaces.

#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "locks.hpp"
#include "plan.hpp"
#include "real.hpp"

using faults::Call;
using faults::real;

namespace {

constexpr std::string_view kBootId = "/proc/sys/kernel/random/boot_id";
constexpr int kMpiMaxProcessorName = 128;
constexpr int kMpiErrOther = 15;

template <typename Proceed>
int on_descriptor(const Call& call, Proceed proceed) {
  const auto result = faults::disturb(call);
  return result ? static_cast<int>(*result) : proceed();
}

template <typename Proceed>
ssize_t transfer(const Call& call, size_t size, Proceed proceed) {
  if (faults::io_denied(call)) return faults::fail_with(EACCES);
  const auto result = faults::disturb(call, static_cast<long>(size));
  return result ? *result : proceed();
}

/// Calls `proceed` with the name to use, which `redirect` may have changed.
template <typename Proceed>
int on_name(const Call& call, Proceed proceed) {
  if (const auto result = faults::disturb(call)) return static_cast<int>(*result);
  const faults::Rule* rule = faults::find_rule("redirect", call);
  if (rule == nullptr) return proceed(call.name);
  const std::string from = rule->text("dir").value_or("");
  std::string path = call.path();
  if (!path.starts_with(from)) return proceed(call.name);
  rule->mark_struck();
  return proceed(path.replace(0, from.size(), rule->text("to").value_or("")).c_str());
}

/// As `on_name`, for a call that only looks: under `cache_misses`, a name once missed stays missing.
template <typename Proceed>
int look_up(const Call& call, Proceed proceed) {
  const faults::Rule* rule = faults::find_rule("cache_misses", call);
  if (rule == nullptr) return on_name(call, proceed);
  const std::string miss = faults::shared_path("miss-" + std::to_string(::getpid()) + '-' +
                                               std::to_string(std::hash<std::string>{}(call.path())));
  if (::access(miss.c_str(), F_OK) == 0) {
    rule->mark_struck();
    return faults::fail_with(ENOENT);
  }
  const int result = on_name(call, proceed);
  if (result >= 0 || errno != ENOENT) return result;
  faults::real_close(faults::real_open(miss.c_str(), O_WRONLY | O_CREAT));
  return faults::fail_with(ENOENT);
}

int open_boot_id() {
  if (const auto result = faults::disturb({"boot"})) return static_cast<int>(*result);
  const faults::Rule* host = faults::strike("host", {"boot"});
  if (host == nullptr) return faults::real_open(kBootId.data(), O_RDONLY);
  const int fd = ::memfd_create("boot_id", MFD_CLOEXEC);
  ::dprintf(fd, "00000000-0000-4000-8000-%012ld\n", host->number("boot").value_or(0));
  ::lseek(fd, 0, SEEK_SET);
  return fd;
}

int open_in(int folder, const char* path, int flags, std::va_list rest) {
  if (path == kBootId) return open_boot_id();
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  const auto proceed = [&](const char* name) {
    return real<&::openat>("openat64")(folder, name, flags, mode);
  };
  const Call call{"open", folder, path};
  const int fd = creates ? on_name(call, proceed) : look_up(call, proceed);
  if (fd >= 0) faults::opened(fd);
  return fd;
}

int change_lock(int fd, std::string_view kind, bool releases, const faults::LockCall& apply) {
  return releases ? faults::unlock({"unlock", fd, nullptr, kind}, apply)
                  : faults::lock({"lock", fd, nullptr, kind}, apply);
}

}  // namespace

extern "C" {

int MPI_Get_processor_name(char* name, int* length) {
  // Every rank asks for its name just after MPI has started.
  if (faults::strike("no_fork", {"name"}) != nullptr) ::pthread_atfork(std::abort, nullptr, nullptr);
  if (faults::disturb({"name"})) return kMpiErrOther;
  const faults::Rule* host = faults::strike("host", {"name"});
  if (host == nullptr) return real<&MPI_Get_processor_name>("MPI_Get_processor_name")(name, length);
  *length = std::snprintf(name, kMpiMaxProcessorName, "%s", host->text("name").value_or("").c_str());
  return 0;
}

// MPI and its launcher need the real name, so only a process without one gets another.
int gethostname(char* name, size_t size) noexcept {
  const bool launched = std::getenv("PMI_SIZE") != nullptr || std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
  const faults::Rule* host = launched ? nullptr : faults::strike("host", {"name"});
  if (host == nullptr) return real<&::gethostname>("gethostname")(name, size);
  std::snprintf(name, size, "%s", host->text("name").value_or("").c_str());
  return 0;
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const int result = real<&MPI_Init_thread>("MPI_Init_thread")(argc, argv, required, provided);
  if (faults::disturb({"threads"})) *provided = 0;
  return result;
}

int MPI_Finalize() {
  if (faults::disturb({"finalize"})) return kMpiErrOther;
  return real<&MPI_Finalize>("MPI_Finalize")();
}

int openat(int folder, const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int fd = open_in(folder, path, flags, rest);
  va_end(rest);
  return fd;
}

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int fd = open_in(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return fd;
}

int close(int fd) {
  const auto result = faults::disturb({"close", fd});
  const int error = errno;
  faults::closing(fd);
  const int status = faults::real_close(fd);  // Linux frees the descriptor even when it reports an error.
  return result && *result < 0 ? faults::fail_with(error) : status;
}

int flock(int fd, int operation) noexcept {
  return change_lock(fd, "flock", (operation & LOCK_UN) != 0,
                     [&](int target) { return real<&::flock>("flock")(target, operation); });
}

int fcntl(int fd, int command, ...) {
  std::va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const auto apply = [&](int target) { return real<&::fcntl>("fcntl64")(target, command, argument); };
  if (command != F_SETLK && command != F_OFD_SETLK) return apply(fd);
  const bool releases = static_cast<struct flock*>(argument)->l_type == F_UNLCK;
  return change_lock(fd, command == F_SETLK ? "posix" : "ofd", releases, apply);
}

ssize_t read(int fd, void* data, size_t size) {
  return transfer({"read", fd}, 0, [&] { return real<&::read>("read")(fd, data, size); });
}

ssize_t pread(int fd, void* data, size_t size, off_t offset) {
  return transfer({"read", fd}, 0, [&] { return real<&::pread>("pread64")(fd, data, size, offset); });
}

ssize_t write(int fd, const void* data, size_t size) {
  return transfer({"write", fd}, size, [&] { return real<&::write>("write")(fd, data, size); });
}

ssize_t pwrite(int fd, const void* data, size_t size, off_t offset) {
  return transfer({"write", fd}, size, [&] { return real<&::pwrite>("pwrite64")(fd, data, size, offset); });
}

int fsync(int fd) {
  return on_descriptor({"sync", fd}, [&] { return real<&::fsync>("fsync")(fd); });
}

int fdatasync(int fd) {
  return on_descriptor({"sync", fd}, [&] { return real<&::fdatasync>("fdatasync")(fd); });
}

int fstat(int fd, struct stat* status) noexcept {
  return on_descriptor({"stat", fd}, [&] { return real<&::fstat>("fstat64")(fd, status); });
}

int fstatat(int folder, const char* path, struct stat* status, int flags) noexcept {
  return look_up({"stat", folder, path}, [&](const char* name) {
    return real<&::fstatat>("fstatat64")(folder, name, status, flags);
  });
}

int mkdirat(int folder, const char* path, mode_t mode) noexcept {
  return on_name({"mkdir", folder, path},
                 [&](const char* name) { return real<&::mkdirat>("mkdirat")(folder, name, mode); });
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return on_name({"unlink", folder, path},
                 [&](const char* name) { return real<&::unlinkat>("unlinkat")(folder, name, flags); });
}

int renameat(int old_folder, const char* old_path, int folder, const char* path) noexcept {
  return on_name({"rename", folder, path}, [&](const char* name) {
    return real<&::renameat>("renameat")(old_folder, old_path, folder, name);
  });
}

int linkat(int old_folder, const char* old_path, int folder, const char* path, int flags) noexcept {
  return on_name({"link", folder, path}, [&](const char* name) {
    return real<&::linkat>("linkat")(old_folder, old_path, folder, name, flags);
  });
}

int stat(const char* path, struct stat* status) noexcept { return fstatat(AT_FDCWD, path, status, 0); }
int mkdir(const char* path, mode_t mode) noexcept { return mkdirat(AT_FDCWD, path, mode); }
int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char* path) noexcept { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
int rename(const char* from, const char* to) noexcept { return renameat(AT_FDCWD, from, AT_FDCWD, to); }
int link(const char* from, const char* to) noexcept { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

}  // extern "C"
