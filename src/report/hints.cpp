#include "report/hints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <string_view>

#include "report/wording.hpp"

namespace mpid {
namespace {

/// What is known about one way of mounting. In a cure, {} stands for the hosts that it applies to.
struct Remedy {
  std::string_view type;         ///< The start of the mount's type.
  std::string_view option;       ///< An option that the mount must have, or empty for any mount of the type.
  std::optional<LockKind> kind;  ///< The one kind of lock that it explains, if it spares the others.
  std::string_view cure;
};

constexpr std::string_view kSmbLocalLocks =
    "SMB is mounted with nobrl on {}, which keeps locks on the client. Remount without it.";
constexpr std::string_view kSmbServer =
    "Mount the SMB share on {} without nobrl, and check that the server has locking turned on.";
constexpr std::string_view kNfsLocalPosix =
    "NFS is mounted with local_lock=posix on {}, which keeps posix and ofd locks on the client. Remount with "
    "local_lock=none.";
constexpr std::string_view kNotSharedType =
    "DIR is on a local file system on {}. Choose a folder on a file system that all hosts mount.";

constexpr std::array kTelltaleOptions{
    Remedy{
        "nfs",
        "nolock",
        {},
        "NFS is mounted with nolock on {}, which keeps locks on the client. Remount without it (NFS 3 then "
        "needs rpc.statd), or use NFS 4."},
    Remedy{"nfs",
           "local_lock=all",
           {},
           "NFS is mounted with local_lock=all on {}, which keeps locks on the client. Remount with "
           "local_lock=none."},
    Remedy{"nfs", "local_lock=flock", LockKind::kFlock,
           "NFS is mounted with local_lock=flock on {}, which keeps flock on the client. Remount with "
           "local_lock=none, or pass --locks posix if the application never calls flock."},
    Remedy{"nfs", "local_lock=posix", LockKind::kPosix, kNfsLocalPosix},
    Remedy{"nfs", "local_lock=posix", LockKind::kOfd, kNfsLocalPosix},
    Remedy{
        "lustre",
        "localflock",
        {},
        "Lustre is mounted with localflock on {}, which keeps locks on the client. Remount with -o flock."},
    Remedy{"lustre",
           "noflock",
           {},
           "Lustre is mounted with noflock on {}, which turns locks off. Remount with -o flock."},
    Remedy{"cifs", "nobrl", {}, kSmbLocalLocks},
    Remedy{"smb", "nobrl", {}, kSmbLocalLocks},
};

/// The first match counts, so the general rows come last.
constexpr std::array kKnownTypes{
    Remedy{"nfs",
           "",
           {},
           "Check that {} mount the same NFS export from the same server, without nolock or local_lock, and "
           "for NFS 3 that lockd and rpc.statd are reachable."},
    Remedy{"lustre", "", {}, "Mount Lustre with -o flock on every client, including {}."},
    Remedy{"gpfs", "", LockKind::kFlock,
           "GPFS is reported to keep flock on the node ({}). Use fcntl locks in the application, and pass "
           "--locks posix."},
    Remedy{
        "gpfs", "", {}, "GPFS should share fcntl locks. Check that {} mount it natively, from one cluster."},
    Remedy{"beegfs",
           "",
           {},
           "BeeGFS keeps locks on the client by default. Set tuneUseGlobalFileLocks = true in "
           "beegfs-client.conf on {}, and remount."},
    Remedy{"cifs", "", {}, kSmbServer},
    Remedy{"smb", "", {}, kSmbServer},
    Remedy{"dvs",
           "",
           {},
           "Cray DVS does not forward locks from {}. Use a folder on a native mount, such as Lustre."},
    Remedy{"fuse.glusterfs",
           "",
           {},
           "GlusterFS shares locks through its bricks. Check that {} mount the same volume, and that "
           "`gluster volume status` shows every brick online."},
    Remedy{"fuse.mfs",
           "",
           {},
           "MooseFS keeps locks on the client under mfsnobsdlocks (flock) or mfsnoposixlocks (posix, ofd). "
           "Remount without them on {}."},
    Remedy{
        "fuse.sshfs",
        "",
        {},
        "sshfs never passes locks to the server ({}). Use a folder on a file system that does, such as NFS."},
    Remedy{"fuse",
           "",
           {},
           "FUSE keeps locks on the client unless its daemon forwards them. Turn that on for {} (bindfs: "
           "--enable-lock-forwarding --multithreaded), or use another file system."},
};

constexpr std::array<std::string_view, 8> kLocalTypes{"ext2", "ext3",  "ext4",  "xfs",
                                                      "zfs",  "btrfs", "tmpfs", "overlay"};

/// A host that an error names.
struct Party {
  std::string host;
  Mount mount;
};

std::vector<Party> parties_to(const Error& error, const std::vector<Member>& members) {
  std::vector<Party> parties;
  for (const Member& member : members) {
    if (member.capability && (member.rank == error.rank || member.rank == error.other_rank)) {
      parties.push_back({member.host, member.capability->mount});
    }
  }
  return parties;
}

bool has_option(const Mount& mount, std::string_view option) {
  return fmt::format(",{},", mount.options).find(fmt::format(",{},", option)) != std::string::npos;
}

/// MooseFS often mounts as plain "fuse", and then only its source tells.
std::string_view type_of(const Mount& mount) {
  return mount.source.starts_with("mfs#") ? std::string_view("fuse.mfs") : mount.type;
}

/// The hosts whose mounts satisfy `test`, in words; empty if there is none.
template <typename Test>
std::string hosts_where(const std::vector<Party>& parties, Test test) {
  std::vector<std::string> hosts;
  for (const Party& party : parties) {
    if (test(party.mount) && (hosts.empty() || hosts.back() != party.host)) hosts.push_back(party.host);
  }
  return listed(hosts);
}

std::string hosts_with_type(const std::vector<Party>& parties, std::string_view type) {
  return hosts_where(parties, [&](const Mount& mount) { return type_of(mount).starts_with(type); });
}

std::string hosts_with_local_disk(const std::vector<Party>& parties) {
  return hosts_where(parties, [](const Mount& mount) {
    return std::find(kLocalTypes.begin(), kLocalTypes.end(), mount.type) != kLocalTypes.end();
  });
}

template <typename Table>
std::optional<std::string> cure_from(const Table& table, const Error& error,
                                     const std::vector<Party>& parties) {
  for (const Remedy& remedy : table) {
    if (remedy.kind && remedy.kind != error.lock_kind) continue;
    const std::string hosts = hosts_where(parties, [&](const Mount& mount) {
      return type_of(mount).starts_with(remedy.type) &&
             (remedy.option.empty() || has_option(mount, remedy.option));
    });
    if (!hosts.empty()) return fmt::format(fmt::runtime(remedy.cure), hosts);
  }
  return std::nullopt;
}

std::string broken_lock_hint(const Error& error, const std::vector<Party>& parties) {
  // The mounts on record are those that passed, so they explain nothing.
  if (error.stage != Stage::kStartup) {
    return "These locks worked at start-up, so a mount or its server has changed since. Compare `findmnt -T "
           "DIR` "
           "on the hosts named, and distrust what was written after the last proof.";
  }
  if (auto cure = cure_from(kTelltaleOptions, error, parties)) return *cure;
  if (auto cure = cure_from(kKnownTypes, error, parties)) return *cure;
  return "Mount DIR's file system with cluster-wide locking on every host, or choose another folder. If the "
         "application needs only some kinds of lock, name them with --locks.";
}

std::string lost_lock_hint(const std::vector<Party>& parties) {
  std::string_view cause = "The lock server restarted, or it evicted a host that it could not reach.";
  if (!hosts_with_type(parties, "nfs").empty()) {
    cause =
        "The NFS server restarted without lock reclaim, or the holder was cut off for longer than its lease.";
  } else if (!hosts_with_type(parties, "fuse.glusterfs").empty()) {
    cause = "GlusterFS drops held locks when a brick restarts or a client is cut off.";
  }
  return fmt::format(
      "{} Check the server's log, distrust what was written after the last proof, and start again.", cause);
}

std::string not_shared_hint(const Error& error, const std::vector<Party>& parties) {
  if (error.stage != Stage::kStartup) {
    return "DIR was shared at start-up. Check that it is still mounted on the host named, and that nothing "
           "cleaned out its hidden folders.";
  }
  const std::string hosts = hosts_with_local_disk(parties);
  if (!hosts.empty()) return fmt::format(fmt::runtime(kNotSharedType), hosts);
  return "DIR is not the same folder on all hosts. Compare `findmnt -T DIR` on them, and mount one export at "
         "one "
         "path everywhere.";
}

std::string stale_data_hint(const std::vector<Party>& parties) {
  if (!hosts_with_type(parties, "fuse.glusterfs").empty()) {
    return "GlusterFS clients cache content across a lock. Turn off the volume's performance.quick-read, "
           "io-cache, "
           "stat-prefetch, open-behind and write-behind, or pass data in files with fresh names.";
  }
  return "The client's cache outlives the lock. Turn off data and attribute caching on the mount (NFS: no "
         "nocto; "
         "FUSE: direct_io), or pass data in files with fresh names.";
}

std::string file_error_hint(const Error& error, const std::vector<Party>& parties) {
  // An observation that failed carries its errno in words only.
  const auto is = [&](int number) {
    return error.error_number == number ||
           error.detail.find(fmt::format("(errno {})", number)) != std::string::npos;
  };
  if (is(ENOENT) || is(ENOTDIR))
    return "Check the path: DIR must be an existing folder, mounted on every host.";
  if (is(ENOSPC) || is(EDQUOT))
    return "The disk or the quota is full. Free space or inodes, and start again.";
  if (is(EROFS)) return "The file system is read-only. Remount it read-write, or choose another folder.";
  if (is(EACCES) || is(EPERM))
    return "The job's user needs to read, write and enter the folder on every host.";
  if (is(ESTALE) || is(ENOTCONN))
    return "The mount has lost its server or its export. Remount it on that host.";
  if (is(EIO) && !hosts_with_type(parties, "nfs").empty()) return lost_lock_hint(parties);
  if (is(ENOSYS) || is(ENOLCK)) return broken_lock_hint(error, parties);
  if (error.category == Category::kObservation && error.lock_kind && error.error_number == 0) {
    return fmt::format(
        "On this mount {} locks fail even between two processes of one host. Use another mount, or leave "
        "that kind out of --locks if nothing relies on it.",
        name(*error.lock_kind));
  }
  if (error.category == Category::kIoError && error.error_number == 0) {
    return "No system call failed. Correct what the cause names, then start again.";
  }
  return "Check the host named, its mount of DIR and its kernel log, then start again.";
}

}  // namespace

std::string hint_for(const Error& error, const std::vector<Member>& members, const OddHosts& odd_hosts) {
  std::vector<Party> parties = parties_to(error, members);
  if (error.category == Category::kNotExcluded && error.lock_kind && odd_hosts.contains(*error.lock_kind)) {
    const std::string& odd = odd_hosts.at(*error.lock_kind);
    std::erase_if(parties, [&](const Party& party) { return party.host != odd; });
    return fmt::format("Every double grant on record involves {}. {}", odd, broken_lock_hint(error, parties));
  }
  switch (error.category) {
    case Category::kUsage:
      return "Correct the command line or the variable; `symcc-mpid --help` lists them all.";
    case Category::kObservation:
    case Category::kIoError: return file_error_hint(error, parties);
    case Category::kNotExcluded:
    case Category::kUnsupported: return broken_lock_hint(error, parties);
    case Category::kLockLost: return lost_lock_hint(parties);
    case Category::kNotReleased:
      return "A free lock was still refused at the deadline. Check the lock server (NFS 3: lockd and "
             "rpc.statd, "
             "also through the firewall), or raise --probe-timeout if it is only slow.";
    case Category::kNotShared: return not_shared_hint(error, parties);
    case Category::kStaleData: return stale_data_hint(parties);
    case Category::kSingleHost:
      return "A proof needs two hosts that each mount DIR: launch across nodes (mpiexec -ppn 1). To try the "
             "protocol on one machine, pass --rehearse 2 without --require cross-host.";
    case Category::kTimeout:
      return "Check the file server and the network. A restarted NFS server blocks locks for its grace "
             "period, 90 s "
             "by default: to ride that out, set --probe-timeout above it.";
    case Category::kPeerSilent:
      return "The rank was killed, stopped or cut off. Check its host, the network, and the kernel log for "
             "the "
             "out-of-memory killer.";
    case Category::kInUse:
      return "Another `run` is using DIR. Wait for it or stop it, or choose another folder.";
    case Category::kLeaseLost:
      return "Another `run` took DIR over, or the disk stalled for longer than --lease-ttl. Once no other "
             "job uses "
             "DIR, the same command resumes.";
    case Category::kTarget:
      return "Check that TARGET is built with SymCC and exists on every host, and that it has @@ exactly if "
             "it reads "
             "a file. The corrected command resumes.";
    case Category::kInterrupted: break;
  }
  return "The job was stopped before its proof ended, so nothing is known about the locks. Start it again.";
}

}  // namespace mpid
