#include "os/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <limits>
#include <memory>
#include <utility>

#include "base/text.hpp"

namespace mpid {
namespace {

Io<Descriptor> open_from(int folder, const std::string& name, int flags) {
  const auto opened =
      system_call("open", name, [&] { return ::openat(folder, name.c_str(), flags | O_CLOEXEC, 0666); });
  if (!opened) return opened.error();
  return Descriptor(*opened, name);
}

}  // namespace

Descriptor::Descriptor(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  Descriptor taken(std::move(other));
  std::swap(descriptor_, taken.descriptor_);
  std::swap(name_, taken.name_);
  return *this;
}

Descriptor::~Descriptor() { std::ignore = close(); }

Io<Done> Descriptor::close() {
  if (descriptor_ < 0) return Done{};
  const TracedCall traced("close", name_);
  // Linux frees the descriptor even on EINTR, so this call alone is never repeated.
  if (::close(std::exchange(descriptor_, -1)) == 0) return Done{};
  const int number = errno;
  return IoError{"close", name_, number};
}

Io<Descriptor> open_file(const std::string& path, int flags) { return open_from(AT_FDCWD, path, flags); }

Io<Descriptor> open_file(const Descriptor& folder, const std::string& name, int flags) {
  return open_from(folder.get(), name, flags);
}

Io<Descriptor> open_folder(const std::string& path) { return open_file(path, O_RDONLY | O_DIRECTORY); }

Io<Descriptor> open_folder(const Descriptor& folder, const std::string& name) {
  return open_file(folder, name, O_RDONLY | O_DIRECTORY);
}

Io<Done> make_folder(const Descriptor& folder, const std::string& name) {
  return system_action("mkdir", name, [&] { return ::mkdirat(folder.get(), name.c_str(), 0777); });
}

Io<Done> make_folders(const std::string& path) {
  const TracedCall traced("mkdir", path);
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return IoError{"mkdir", path, error.value()};
  return Done{};
}

Io<std::vector<std::string>> list_folder(const Descriptor& folder) {
  std::vector<std::string> names;
  const auto listed = visit_folder(folder, [&](std::string_view name) { names.emplace_back(name); });
  if (!listed) return listed.error();
  return names;
}

Io<Done> visit_folder(const Descriptor& folder, const std::function<void(std::string_view)>& visit,
                      std::size_t most) {
  const TracedCall traced("readdir", folder.name());
  // A stream takes over its descriptor and moves its position, so it gets one of its own.
  const auto own = system_call(
      "open", folder.name(), [&] { return ::openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
  if (!own) return own.error();
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::fdopendir(*own), ::closedir);
  if (!stream) {
    const int number = errno;
    ::close(*own);
    return IoError{"opendir", folder.name(), number};
  }
  for (std::size_t visited = 0; visited < most;) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (const int number = errno; entry == nullptr) {
      if (number != 0) return IoError{"readdir", folder.name(), number};
      return Done{};
    }
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    visit(name);
    ++visited;
  }
  return Done{};
}

Io<Done> remove_flat_folder(const Descriptor& parent, const std::string& name) {
  // Errors are ignored here, since any file that remains makes the rmdir fail.
  if (const auto folder = open_folder(parent, name)) {
    if (const auto entries = list_folder(*folder)) {
      for (const std::string& entry : *entries) std::ignore = unlink(*folder, entry);
    }
  }
  return remove_folder(parent, name);
}

Io<Done> remove_folder(const Descriptor& parent, const std::string& name) {
  return system_action("rmdir", name, [&] { return ::unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR); });
}

Io<Done> write_at(const Descriptor& file, std::string_view bytes, off_t offset) {
  while (!bytes.empty()) {
    const auto written = system_call(
        "write", file.name(), [&] { return ::pwrite(file.get(), bytes.data(), bytes.size(), offset); });
    if (!written) return written.error();
    bytes.remove_prefix(static_cast<std::size_t>(*written));
    offset += *written;
  }
  return Done{};
}

Io<Done> write_all(int descriptor, std::string_view name, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written =
        system_call("write", name, [&] { return ::write(descriptor, bytes.data(), bytes.size()); });
    if (!written) return written.error();
    bytes.remove_prefix(static_cast<std::size_t>(*written));
  }
  return Done{};
}

Io<Done> write_new_file(const Descriptor& folder, const std::string& name, std::string_view content) {
  auto file = open_file(folder, name, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return file.error();
  const auto written = write_at(*file, content, 0);
  return written ? file->close() : written;
}

Io<std::string> read_at(const Descriptor& file, off_t offset, std::size_t limit) {
  constexpr std::size_t kFirstChunk = 4096;
  std::string bytes;
  std::size_t filled = 0;
  while (filled < limit) {
    if (filled == bytes.size()) bytes.resize(std::min(limit, std::max(kFirstChunk, 2 * filled)));
    const auto count = system_call("read", file.name(), [&] {
      return ::pread(file.get(), &bytes[filled], bytes.size() - filled, offset + static_cast<off_t>(filled));
    });
    if (!count) return count.error();
    if (*count == 0) break;
    filled += static_cast<std::size_t>(*count);
  }
  bytes.resize(filled);
  return bytes;
}

Io<std::string> read_file(const std::string& path) {
  const auto file = open_file(path, O_RDONLY);
  if (!file) return file.error();
  return read_at(*file, 0, std::numeric_limits<std::size_t>::max());
}

std::vector<int> open_descriptors(int first) {
  const Io<Descriptor> folder = open_folder("/proc/self/fd");
  const Io<std::vector<std::string>> names = folder ? list_folder(*folder) : folder.error();
  std::vector<int> numbers;
  for (const std::string& name : names ? *names : std::vector<std::string>{}) {
    if (const auto number = exact_number<int>(name); number && *number >= first) numbers.push_back(*number);
  }
  return numbers;
}

Io<Done> sync(const Descriptor& file) {
  return system_action("fsync", file.name(), [&] { return ::fsync(file.get()); });
}

Io<struct stat> status(const Descriptor& file) {
  struct stat found {};
  const auto done = system_action("fstat", file.name(), [&] { return ::fstat(file.get(), &found); });
  if (!done) return done.error();
  return found;
}

Io<struct stat> status(const std::string& path) {
  struct stat found {};
  const auto done = system_action("stat", path, [&] { return ::stat(path.c_str(), &found); });
  if (!done) return done.error();
  return found;
}

Io<struct stat> status(const Descriptor& folder, const std::string& name) {
  struct stat found {};
  const auto done = system_action(
      "stat", name, [&] { return ::fstatat(folder.get(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW); });
  if (!done) return done.error();
  return found;
}

std::string file_identity(const struct stat& found) {
  return fmt::format("{}:{}", found.st_dev, found.st_ino);
}

Io<Done> rename(const Descriptor& from_folder, const std::string& from, const Descriptor& to_folder,
                const std::string& to) {
  return system_action(
      "rename", to, [&] { return ::renameat(from_folder.get(), from.c_str(), to_folder.get(), to.c_str()); });
}

Io<Done> link(const Descriptor& from_folder, const std::string& from, const Descriptor& to_folder,
              const std::string& to) {
  return system_action(
      "link", to, [&] { return ::linkat(from_folder.get(), from.c_str(), to_folder.get(), to.c_str(), 0); });
}

Io<Done> unlink(const Descriptor& folder, const std::string& name) {
  return system_action("unlink", name, [&] { return ::unlinkat(folder.get(), name.c_str(), 0); });
}

Io<Done> change_lock(const Descriptor& file, LockKind kind, LockMode mode, LockRange range) {
  constexpr std::array kCalls{"lock", "shared lock", "unlock"};
  const std::string call = fmt::format("{} {}", name(kind), kCalls.at(static_cast<std::size_t>(mode)));
  const TracedCall traced(call, file.name());
  if (const int number = set_lock(file.get(), kind, mode, range)) return IoError{call, file.name(), number};
  return Done{};
}

int set_lock(int descriptor, LockKind kind, LockMode mode, LockRange range) {
  constexpr std::array kOperations{LOCK_EX | LOCK_NB, LOCK_SH | LOCK_NB, LOCK_UN};
  constexpr std::array<short, 3> kTypes{F_WRLCK, F_RDLCK, F_UNLCK};
  const auto index = static_cast<std::size_t>(mode);
  struct flock request {};
  request.l_type = kTypes[index];
  request.l_whence = SEEK_SET;
  request.l_start = range.first;
  request.l_len = range.length;
  while (true) {
    const int result = kind == LockKind::kFlock
                           ? ::flock(descriptor, kOperations[index])
                           : ::fcntl(descriptor, kind == LockKind::kOfd ? F_OFD_SETLK : F_SETLK, &request);
    if (result == 0) return 0;
    if (errno != EINTR) return errno;
  }
}

}  // namespace mpid
