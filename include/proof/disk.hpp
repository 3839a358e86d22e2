// The calls that a proof makes on the file system under test. Any of them may block for ever.
#pragma once

#include "proof/observation.hpp"
#include "proof/witness_client.hpp"

namespace mpid {

enum class Purpose : std::uint8_t {
  kRound,     ///< Held at all times, and passed round the ring of hosts.
  kControl,   ///< One master's own, and always free: a process that is refused this one refuses everything.
  kFresh,     ///< Made after a double grant, to learn whether new locks still exclude.
  kOrphan,    ///< Held by a process that is then killed.
  kLabelled,  ///< Of a trial or a census, which gives it a label.
  kFolder,    ///< The scratch folder itself.
};
constexpr Purpose last_of(Purpose /*unused*/) { return Purpose::kFolder; }

/// A file in the scratch folder. Each kind of lock has files of its own, since on NFS the kinds conflict.
struct ScratchFile {
  LockKind kind = LockKind::kFlock;
  Purpose purpose = Purpose::kFolder;
  std::uint32_t number = 0;
  std::string label{};
  std::uint32_t round = 0;  ///< Unless it is 0, a race moves on to the next name in each round.

  /// Such as "flock-round-3".
  [[nodiscard]] std::string name() const;
  /// The file with the same number and another label.
  [[nodiscard]] ScratchFile sibling(std::string other) const {
    return {kind, purpose, number, std::move(other)};
  }

  auto operator<=>(const ScratchFile&) const = default;
  auto fields() { return std::tie(kind, purpose, number, label, round); }
};

enum class Call : std::uint8_t {
  kMakeFolder,    ///< The scratch folder, or a folder in it.
  kRemoveFolder,  ///< The scratch folder with all that is in it, or an empty folder in it.
  /// These three look the file's name up afresh, and keep the descriptor. A process has at most one for each
  /// file, since closing a second would drop its posix lock.
  kCreate,
  kOpen,
  kOpenToAppend,
  kClose,
  kCloseAll,
  kLock,  ///< Exclusive. No lock call waits.
  kLockShared,
  kUnlock,
  kWrite,
  kAppend,
  kSync,
  kRead,
  kSize,            ///< Returns the size of the open file, in decimal.
  kReadByPath,      ///< Opens the file, reads it and closes it.
  kReadUncached,    ///< Likewise, and first asks the kernel to drop its pages of the file.
  kStore,           ///< Writes through a shared mapping of the open file.
  kLoad,            ///< Reads through that mapping.
  kStatPath,        ///< Returns the identity of the file that the path names, without opening it.
  kStatDescriptor,  ///< Returns the identity of the open file.
  kRenameTo,        ///< The op's data is the label of the other file.
  kLinkFrom,        ///< Likewise.
  kUnlink,
  kLockInChild,  ///< Starts a child process that opens the file and tries for its lock.
  kKillChild,
  kReadMount,  ///< Returns an encoded MountReading.
};
constexpr Call last_of(Call /*unused*/) { return Call::kReadMount; }

/// The length of a mapping, and the limit of a read without a length and of a value that goes to the root.
inline constexpr std::size_t kMaxValueBytes = 4096;

/// The call that kLockInChild names if it got as far as the lock. Only then can its errno be a refusal:
/// `fork` may give EAGAIN too, and `open` EACCES.
inline constexpr const char* kChildLock = "a second process's lock";

/// How a call goes on a sound file system.
enum class Expect : std::uint8_t {
  kSuccess,
  kIfOffered,  ///< It succeeds, unless the mount has no such call.
  kRefusal,
  kEventualGrant,  ///< A released lock may be refused for a while, so it is tried again until the deadline.
  kSameValue,      ///< It returns what the op before it returned.
  kData,           ///< It returns the op's data.
  kNameTaken,      ///< It fails with EEXIST.
  kValue,          ///< It succeeds, and what it returns goes to the root, which judges it.
  kRuns,           ///< Likewise, for a long value, which goes as its runs of one byte: "aaab" as "a3 b1 ".
  kValueOrErrno,   ///< It may fail, and then the errno goes to the root.
  kUndo,           ///< It is made only if an op before it went wrong.
  kAnything,       ///< Its result does not matter, and it is made even if an op before it went wrong.
};
constexpr Expect last_of(Expect /*unused*/) { return Expect::kAnything; }

/// One call, its arguments and its expected result.
struct Op {
  Call call = Call::kOpen;
  Expect expect = Expect::kSuccess;
  std::string data{};
  std::uint64_t offset = 0;  ///< Of a read, a write or a lock.
  std::uint32_t length = 0;  ///< Of a read or a lock. 0 stands for all the rest of the file.

  auto fields() { return std::tie(call, expect, data, offset, length); }
};

/// A master has several disks, each with a thread and descriptors of its own, so that a call that hangs on
/// one does not hold up the others. Lane 0 is for the probe and for the locks that the job holds. Trials use
/// a later lane, and move on to the next one after a stall.
struct DiskId {
  std::uint32_t folder = 0;  ///< `audit` has several.
  std::uint32_t lane = 0;

  auto operator<=>(const DiskId&) const = default;
};

class Disk {
 public:
  virtual ~Disk() = default;

  virtual ProbeReport probe() = 0;
  /// Returns the call's value, which is empty for most calls.
  virtual Io<std::string> perform(const ScratchFile& file, const Op& op) = 0;
  /// Call::kCloseAll withdraws any question that it leaves open.
  virtual WitnessReport look(const LookForWitnesses& request) = 0;
  /// Called after the last op of a request.
  virtual void end_request() {}
};

}  // namespace mpid
