// What one host found out about DIR on its own, before any experiment with other hosts.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/lock_kind.hpp"
#include "base/time.hpp"

namespace mpid {

enum class ProbeCheck : std::uint8_t {
  kFileFsync,
  kDirectoryFsync,
  kSameDirectoryReplace,
  kCrossDirectoryReplace,
  kPublicationReplace,
  kHardLink,
  kDurableUnlink,
  kAdvisoryLockExclusion,
  kAdvisoryLockRelease,
};
constexpr ProbeCheck last_of(ProbeCheck /*unused*/) { return ProbeCheck::kAdvisoryLockRelease; }

inline constexpr std::size_t kProbeChecks = 9;

constexpr std::string_view name(ProbeCheck check) {
  constexpr std::array<std::string_view, kProbeChecks> kNames{
      "file_fsync",           "directory_fsync", "same_directory_replace", "cross_directory_replace",
      "publication_replace",  "hard_link",       "durable_unlink",         "advisory_lock_exclusion",
      "advisory_lock_release"};
  return kNames.at(static_cast<std::size_t>(check));
}

struct CheckResult {
  ProbeCheck check = ProbeCheck::kFileFsync;
  bool passed = false;
  std::optional<LockKind> lock_kind{};  ///< The kind that failed a lock check.
  int error_number = 0;
  std::string detail{};

  bool operator==(const CheckResult&) const = default;
  auto fields() { return std::tie(check, passed, lock_kind, error_number, detail); }
};

inline constexpr std::size_t kMaxMountCharacters = 4096;

/// The mount that holds DIR. Its options explain a result. They never make a claim hold or fail.
struct Mount {
  std::string type{};  ///< As in the mount table: "nfs4", "fuse.glusterfs". If not listed, "nfs" or empty.
  std::string source{};
  std::string options{};  ///< The mount's, then the superblock's, joined by commas.
  std::string point{};
  std::uint64_t device = 0;  ///< DIR's st_dev, which means something under one kernel only.

  /// The type, under one name for each file system: "cifs" for all SMB, and "fuse.mfs" for all MooseFS.
  [[nodiscard]] std::string_view kind() const;
  /// What follows "=" in the first option of that name. Empty for an option without a value.
  [[nodiscard]] std::optional<std::string_view> option_value(std::string_view name) const;
  /// `option` is a name, or "name=value".
  [[nodiscard]] bool has_option(std::string_view option) const;
  /// NFS that is not known to be of version 4.
  [[nodiscard]] bool may_be_nfs3() const;
  /// NFS that is not known to ask the server for every name.
  [[nodiscard]] bool caches_nfs_names() const;
  /// How long the client may keep a file open after `close`. Only SMB does so for long.
  [[nodiscard]] Seconds close_deferral() const;

  bool operator==(const Mount&) const = default;
  auto fields() { return std::tie(type, source, options, point, device); }
};

struct Capability {
  Mount mount{};
  std::vector<CheckResult> checks{};  ///< All nine, in the order of ProbeCheck.
  std::string path_from_scratch{};    ///< With --scratch: the way from that folder to DIR, without any link.

  bool operator==(const Capability&) const = default;
  auto fields() { return std::tie(mount, checks, path_from_scratch); }
};

}  // namespace mpid
