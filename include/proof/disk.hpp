// The calls that a proof makes on the file system under test. Any of them may block for ever.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "base/lock_kind.hpp"
#include "proof/observation.hpp"

namespace mpid {

enum class Purpose : std::uint8_t {
  kRound,    ///< Held at all times, and passed round the ring of hosts.
  kControl,  ///< One master's own, and always free: a process that is refused this one refuses everything.
  kFresh,    ///< Made after a double grant, to learn whether new locks still exclude.
  kOrphan,   ///< Held by a process that is then killed.
};
constexpr Purpose last_of(Purpose /*unused*/) { return Purpose::kOrphan; }

/// A file in the scratch folder. Each kind has files of its own, since on NFS the kinds conflict.
struct LockFile {
  LockKind kind = LockKind::kFlock;
  Purpose purpose = Purpose::kRound;
  std::uint32_t number = 0;

  /// Such as "flock-round-3".
  [[nodiscard]] std::string name() const;

  auto operator<=>(const LockFile&) const = default;
  auto fields() { return std::tie(kind, purpose, number); }
};

/// What a holder leaves in its file for the next one: the generation's token, in hex.
inline constexpr std::size_t kStampSize = 64;

struct FailedCall {
  int error_number = 0;
  std::string text{};  ///< Names the call and the cause.
};

/// Nothing if the call worked.
using CallStatus = std::optional<FailedCall>;

class Disk {
 public:
  virtual ~Disk() = default;

  virtual ProbeReport probe() = 0;
  virtual CallStatus make_scratch() = 0;
  virtual CallStatus remove_scratch() = 0;

  /// Both resolve the whole path afresh, and keep the descriptor. A process has at most one for each file:
  /// closing a second would drop its posix lock.
  virtual CallStatus create(const LockFile& file) = 0;
  virtual CallStatus open(const LockFile& file) = 0;
  virtual void close(const LockFile& file) = 0;
  virtual void close_all() = 0;

  /// These take an open file.
  virtual CallStatus try_lock(const LockFile& file) = 0;
  virtual CallStatus unlock(const LockFile& file) = 0;
  virtual CallStatus write(const LockFile& file, std::string_view content) = 0;
  virtual CallStatus read(const LockFile& file, std::string& content) = 0;
  /// Finds out, by stat alone, whether the path still names the open file.
  virtual CallStatus compare_with_path(const LockFile& file, bool& same) = 0;

  /// Has a child process try for the lock of a file that exists, and later kills that child.
  virtual CallStatus lock_in_child(const LockFile& file) = 0;
  virtual void kill_child(const LockFile& file) = 0;
};

}  // namespace mpid
