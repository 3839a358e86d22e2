#include <fmt/format.h>

#include <array>

#include "report/cures.hpp"

namespace mpid {
namespace {

// In each table the first match counts. An empty cure says that the general row below it does not help there.

// Neither the volume's options nor the mount's are enough alone.
constexpr std::string_view kGlusterCaches =
    "GlusterFS clients cache the files in {folder}. Turn off the volume's performance.quick-read, io-cache, "
    "stat-prefetch, open-behind and write-behind, and mount every client with "
    "direct-io-mode=enable,attribute-timeout=0,entry-timeout=0.";
constexpr std::string_view kCephFuseCache =
    "ceph-fuse lets the kernel cache the files in {folder}. Set fuse_disable_pagecache = true for every "
    "client, and remount.";
constexpr std::string_view kSmbCaches =
    "SMB clients cache the content and sizes of the files in {folder}. Mount every client with "
    "cache=none,actimeo=0.";
constexpr std::string_view k9pCache =
    "9p never checks its cache of the files in {folder}. Mount every client with cache=none.";
constexpr std::string_view kMooseCaches =
    "MooseFS clients cache the files in {folder}. Mount every client with "
    "mfscachemode=DIRECT,mfsattrcacheto=0.";
constexpr std::string_view kSshfsCaches =
    "sshfs caches the files in {folder}. Mount every client with "
    "direct_io,attr_timeout=0,entry_timeout=0,dir_cache=no.";
constexpr std::string_view kFuseCaches =
    "FUSE lets the kernel cache the files in {folder}. Mount every client with "
    "direct_io,attr_timeout=0,entry_timeout=0, or its daemon's words for those.";
constexpr std::string_view kNfsNoCto =
    "NFS is mounted with nocto on {hosts}, so it does not check a file in {folder} when it opens it. Remount "
    "without it, and with vers=4.2.";

constexpr auto kForFreshData = std::to_array<Remedy>({
    {"fuse.glusterfs", kGlusterCaches},
    {"fuse.ceph", kCephFuseCache},
    {"ceph",
     "With Ceph's kernel client, the first read of a file in {folder} that has grown can end early. Call "
     "fstat after taking the lock and before reading, or use ceph-fuse with fuse_disable_pagecache = true."},
    {"cifs", kSmbCaches},
    {"9p", k9pCache},
    {"nfs",
     "NFS checks its cache of a file in {folder} when the server grants a lock on it. Check that no client "
     "has nolock or local_lock, and that the server does not re-export a mount that caches."},
    {"fuse.mfs", ""},
    {"fuse.s3fs", ""},
    {"fuse", kFuseCaches},
});

constexpr auto kForCloseToOpen = std::to_array<Remedy>({
    {"nfs", kNfsNoCto, "nocto"},
    {"nfs",
     "NFS 3 judges its cache by time stamps, and so can miss a quick rewrite of a file in {folder}. Mount "
     "with vers=4.2 on {hosts}.",
     "vers=3"},
    {"fuse.glusterfs", kGlusterCaches},
    {"fuse.ceph", kCephFuseCache},
    {"cifs", kSmbCaches},
    {"9p", k9pCache},
    {"fuse.mfs", kMooseCaches},
    {"fuse.sshfs", kSshfsCaches},
    {"fuse.s3fs", ""},
    {"fuse", kFuseCaches},
});

constexpr auto kForAtomicRename = std::to_array<Remedy>({
    {"nfs",
     "NFS caches the names in {folder}, so a reader can get the old file after a rename. Mount every client "
     "with lookupcache=none, and without nocto."},
    {"fuse.glusterfs", kGlusterCaches},
    {"9p", k9pCache},
    {"fuse.sshfs", kSshfsCaches},
    {"fuse.ceph", ""},
    {"fuse.mfs", ""},
    {"fuse.s3fs", ""},
    {"fuse", kFuseCaches},
});

constexpr auto kForLockedAppend = std::to_array<Remedy>({
    {"9p", k9pCache},
});

constexpr auto kForAtomicAppend = std::to_array<Remedy>({
    {"fuse.glusterfs", kGlusterCaches},
    {"9p", k9pCache},
    {"fuse.ceph", ""},
    {"fuse.mfs", ""},
    {"fuse.s3fs", ""},
    {"fuse", kFuseCaches},
});

constexpr auto kForDisjointWrites = std::to_array<Remedy>({
    {"fuse.glusterfs", kGlusterCaches},
    {"fuse.ceph", kCephFuseCache},
    {"cifs", kSmbCaches},
    {"9p", k9pCache},
    {"fuse.s3fs", ""},
    {"fuse", kFuseCaches},
});

struct GuaranteeCure {
  std::span<const Remedy> mounts;
  std::string_view application;  ///< Follows "Change the application: ".
};

GuaranteeCure cure_of(Guarantee guarantee) {
  using enum Guarantee;
  switch (guarantee) {
    case kFreshData:
      return {kForFreshData, "pass data in files with fresh names, or keep all users of a file on one host."};
    case kByteRanges:
      return {{}, "lock whole files and never change a held lock, or keep all users of a file on one host."};
    case kSharedLocks: return {{}, "let readers take exclusive locks too."};
    case kCloseToOpen:
      return {kForCloseToOpen,
              "write each version to a file with a fresh name, and never change it afterwards."};
    case kExclusiveCreate:
      return {{},
              "use a flock or posix lock that passes here instead of a lock file, or let only one host "
              "create names."};
    case kAtomicRename:
      return {kForAtomicRename, "give each version a fresh name instead of renaming over the old one."};
    case kLockedAppend: return {kForLockedAppend, "keep one log for each host."};
    case kAtomicAppend:
      return {kForAtomicAppend,
              "take a lock round each append if locked-append holds, or keep one log for each host."};
    case kDisjointWrites:
      return {
          kForDisjointWrites,
          "lock each range while writing it, give each host whole pages, or write one file for each host."};
    case kSharedMmap:
      return {{},
              "read and write under a lock instead of through a mapping (SQLite: journal_mode=DELETE), or "
              "keep all users of a file on one host."};
    case kCrossHost:
    case kExclusion: break;
  }
  return {};
}

}  // namespace

std::string guarantee_cure(Guarantee guarantee, const Situation& situation) {
  const auto [mounts, application] = cure_of(guarantee);
  if (application.empty()) return broken_lock_cure(situation);
  const std::string option = situation.first_of(mounts).value_or("");
  if (!option.empty()) return fmt::format("{} Or change the application: {}", option, application);
  return fmt::format("No mount option is known to give {} in {}. Change the application: {}", name(guarantee),
                     situation.folder(), application);
}

}  // namespace mpid
