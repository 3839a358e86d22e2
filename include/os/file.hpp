// Files and folders by descriptor. Each call is traced, survives EINTR, and returns its failure as a value.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/lock_kind.hpp"
#include "base/result.hpp"
#include "os/call_trace.hpp"

namespace mpid {

/// Makes a system call that returns -1 on failure.
template <typename Call>
auto system_call(std::string_view name, std::string_view subject, Call call) -> Io<decltype(call())> {
  const TracedCall traced(name, subject);
  while (true) {
    const auto result = call();
    const int number = errno;
    if (result != -1) return result;
    if (number != EINTR) return IoError{std::string(name), std::string(subject), number};
  }
}

/// The same, for a call whose result says no more than that it worked.
template <typename Call>
Io<Done> system_action(std::string_view name, std::string_view subject, Call call) {
  const auto result = system_call(name, subject, call);
  if (!result) return result.error();
  return Done{};
}

/// Owns a descriptor. Its name is for messages only.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int descriptor, std::string name = {});
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Unlike the destructor, it reports failure. A network file system may report a failed write only here.
  Io<Done> close();

 private:
  int descriptor_ = -1;
  std::string name_;
};

/// All descriptors close on exec, and new files and folders get all the rights that the umask leaves.
Io<Descriptor> open_file(const std::string& path, int flags);
Io<Descriptor> open_file(const Descriptor& folder, const std::string& name, int flags);

/// Names are resolved from an open folder, so that DIR may be as long as any path that Linux allows.
Io<Descriptor> open_folder(const std::string& path);
Io<Descriptor> open_folder(const Descriptor& folder, const std::string& name);

Io<Done> make_folder(const Descriptor& folder, const std::string& name);
/// Makes `path` and any missing parents.
Io<Done> make_folders(const std::string& path);
/// The names in a folder, without "." and "..".
Io<std::vector<std::string>> list_folder(const Descriptor& folder);
/// The same names one at a time, for folders too large to hold. It stops after `most` of them.
Io<Done> visit_folder(const Descriptor& folder, const std::function<void(std::string_view)>& visit,
                      std::size_t most = SIZE_MAX);
/// Removes a folder and the files in it.
Io<Done> remove_flat_folder(const Descriptor& parent, const std::string& name);

Io<Done> write_at(const Descriptor& file, std::string_view bytes, off_t offset);
/// Writes at the file's position, which also suits pipes and O_APPEND.
Io<Done> write_all(int descriptor, std::string_view name, std::string_view bytes);
/// Fails if the name is taken. It does not sync.
Io<Done> write_new_file(const Descriptor& folder, const std::string& name, std::string_view content);
/// Reads until the end of the file, or `limit` bytes.
Io<std::string> read_at(const Descriptor& file, off_t offset, std::size_t limit);
Io<std::string> read_file(const std::string& path);

/// This process's, from `first` on. A few may have been closed since. glibc 2.28 has no closefrom.
std::vector<int> open_descriptors(int first);

Io<Done> sync(const Descriptor& file);
Io<struct stat> status(const Descriptor& file);
Io<struct stat> status(const std::string& path);
/// Does not follow a final symbolic link.
Io<struct stat> status(const Descriptor& folder, const std::string& name);
/// The device and the inode, which can be compared on one host only.
std::string file_identity(const struct stat& found);

Io<Done> rename(const Descriptor& from_folder, const std::string& from, const Descriptor& to_folder,
                const std::string& to);
Io<Done> link(const Descriptor& from_folder, const std::string& from, const Descriptor& to_folder,
              const std::string& to);
Io<Done> unlink(const Descriptor& folder, const std::string& name);

/// Removes a folder that is empty.
Io<Done> remove_folder(const Descriptor& parent, const std::string& name);

/// A length of 0 stands for all the rest of the file. flock has no ranges.
struct LockRange {
  off_t first = 0;
  off_t length = 0;
};

/// Never waits. NFS grants an exclusive lock only on a file that is open for writing.
Io<Done> change_lock(const Descriptor& file, LockKind kind, LockMode mode, LockRange range = {});
inline Io<Done> try_lock(const Descriptor& file, LockKind kind) {
  return change_lock(file, kind, LockMode::kExclusive);
}
inline Io<Done> unlock(const Descriptor& file, LockKind kind) {
  return change_lock(file, kind, LockMode::kUnlocked);
}

/// The untraced call behind `change_lock`, which is safe in a forked child. Returns 0 or an errno.
int set_lock(int descriptor, LockKind kind, LockMode mode, LockRange range = {});

}  // namespace mpid
