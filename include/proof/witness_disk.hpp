// The files of witnesses, and the calls that a witness and a job make on them. Any call may block for ever.
//
//   DIR/.symcc-witnesses/      Shared by all witnesses and users, like /tmp.
//     ID/                      One witness, for as long as it keeps one set of locks.
//       about                  Its WitnessCard. Nobody locks it exclusively.
//       flock, posix, ofd      It holds an exclusive lock of that kind on each.
//       questions/, answers/   A job puts a name in the first, and the witness moves it to the second.
//     ID.ready                 Made last. NFS remembers a missed name, so nobody looks into ID/ before.
#pragma once

#include "base/result.hpp"
#include "proof/capability.hpp"

namespace mpid {

inline constexpr std::string_view kWitnessesFolder = ".symcc-witnesses";
/// Of a folder that everyone may write to, no further names are read.
inline constexpr std::size_t kMostWitnessNames = 1024;

using UserId = std::uint32_t;

/// Where a witness or a job runs.
struct WitnessCard {
  std::string host{};
  std::string boot_id{};
  std::uint64_t device = 0;  ///< Of the mount.

  /// A lock between two such need never reach the server. A container may change its name or its boot id, and
  /// a host may have two mounts, so two of the three are enough.
  [[nodiscard]] bool same_machine(const WitnessCard& other) const {
    return boot_id == other.boot_id ? host == other.host || device == other.device
                                    : host == other.host && device == other.device;
  }
  auto operator<=>(const WitnessCard&) const = default;
  [[nodiscard]] std::string text() const;
  static std::optional<WitnessCard> parse(const std::string& text);
};

/// The paths of one witness's files.
struct WitnessPaths {
  std::string folder{};

  [[nodiscard]] std::string card() const { return folder + "/about"; }
  [[nodiscard]] std::string lock(LockKind kind) const { return folder + '/' + std::string(name(kind)); }
  [[nodiscard]] std::string questions() const { return folder + "/questions"; }
  [[nodiscard]] std::string answers() const { return folder + "/answers"; }
  [[nodiscard]] std::string announcement() const;
};

struct Surroundings {
  std::vector<std::string> folders{};  ///< DIR and its parents on its mount, without those that are missing.
  bool has_directory = true;           ///< The first of them is DIR.
  Mount mount{};
  bool on_held_mount = true;  ///< Also if none is held.
};

struct FileFacts {
  UserId owner = 0;
  std::string identity{};  ///< Another file of this name, or this one on another mount, has another.
};

struct Listing {
  UserId owner = 0;
  std::vector<std::string> names{};
};

enum class Writers : std::uint8_t { kOwner, kEveryone };

/// Paths are absolute. No call follows a symbolic link in one, since other users may write to its folders.
/// Everyone may read what is made here.
class WitnessDisk {
 public:
  virtual ~WitnessDisk() = default;

  /// Finds DIR afresh, so that a remount shows.
  virtual Io<Surroundings> look_around() = 0;
  /// Keeps the mount that was found last, in place of any earlier one. No file opens until it is found again.
  virtual void hold_mount() = 0;
  /// A name that nobody has used or can guess.
  virtual std::string new_name() = 0;

  virtual Io<Listing> list(const std::string& path, std::size_t most) = 0;
  virtual Io<FileFacts> stat(const std::string& path) = 0;
  virtual Io<Done> make_folder(const std::string& path, Writers writers) = 0;
  virtual Io<Done> rename(const std::string& from, const std::string& to) = 0;
  /// A file, or an empty folder.
  virtual Io<Done> remove(const std::string& path) = 0;

  /// Both keep the file open, for the calls below. It must be a regular one, on the mount that was found
  /// last.
  virtual Io<FileFacts> create(const std::string& path, const std::string& content) = 0;
  virtual Io<FileFacts> open(const std::string& path) = 0;
  virtual Io<std::string> read(const std::string& path) = 0;
  virtual Io<Done> lock(const std::string& path, LockKind kind, LockMode mode) = 0;
  /// Does nothing if the file is not open.
  virtual Io<Done> close(const std::string& path) = 0;
};

/// The folder of witnesses in `folder`.
std::string witnesses_in(const std::string& folder);
/// Those that have announced themselves there.
Io<std::vector<WitnessPaths>> list_witnesses(WitnessDisk& disk, const std::string& folder);
/// Makes a file, and closes it.
Io<Done> write_file(WitnessDisk& disk, const std::string& path, const std::string& content);
/// Closes the witness's card and its lock files.
void close_files(WitnessDisk& disk, const WitnessPaths& witness);

}  // namespace mpid
