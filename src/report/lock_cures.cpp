#include <array>

#include "report/cures.hpp"

namespace mpid {
namespace {

constexpr std::string_view kNfsLocalPosix =
    "NFS is mounted with local_lock=posix on {hosts}, which keeps the posix and ofd locks in {folder} on the "
    "client. Remount with local_lock=none.";
constexpr std::string_view kOcfs2Posix =
    "OCFS2 with its own cluster stack, o2cb, keeps the posix and ofd locks in {folder} on the node. Use "
    "flock in the application, and pass --locks flock.";

/// The first match counts, so options come before types, and general rows come last.
constexpr auto kBrokenLocks = std::to_array<Remedy>({
    {"nfs",
     "NFS is mounted with nolock on {hosts}, which keeps the locks in {folder} on the client. Remount "
     "without it (NFS 3 then needs rpc.statd), or use NFS 4.",
     "nolock"},
    {"nfs",
     "NFS is mounted with local_lock=all on {hosts}, which keeps the locks in {folder} on the client. "
     "Remount with local_lock=none.",
     "local_lock=all"},
    {"nfs",
     "NFS is mounted with local_lock=flock on {hosts}, which keeps flock in {folder} on the client. Remount "
     "with local_lock=none, or pass --locks posix if the application never calls flock.",
     "local_lock=flock", LockKind::kFlock},
    {"nfs", kNfsLocalPosix, "local_lock=posix", LockKind::kPosix},
    {"nfs", kNfsLocalPosix, "local_lock=posix", LockKind::kOfd},
    {"lustre",
     "Lustre is mounted with localflock on {hosts}, which keeps the locks in {folder} on the client. Remount "
     "with -o flock.",
     "localflock"},
    {"lustre",
     "Lustre is mounted with noflock on {hosts}, which turns off the locks in {folder}. Remount with -o "
     "flock.",
     "noflock"},
    {"cifs",
     "SMB is mounted with nobrl on {hosts}, which keeps the locks in {folder} on the client. Remount without "
     "it.",
     "nobrl"},
    {"gfs2",
     "GFS2 is mounted with localflocks on {hosts}, which keeps the locks in {folder} on the node. Mount it "
     "again without that option.",
     "localflocks"},
    {"ocfs2",
     "OCFS2 is mounted with localflocks on {hosts}, which keeps the locks in {folder} on the node. Mount it "
     "again without that option. Its own cluster stack, o2cb, shares only flock, so with that also pass "
     "--locks flock.",
     "localflocks"},

    {"nfs",
     "Check that {folder} is on the same NFS export of the same server on {hosts} as elsewhere, without "
     "nolock or local_lock, and for NFS 3 that lockd and rpc.statd are reachable."},
    {"lustre", "Mount the Lustre that holds {folder} with -o flock on every client, including {hosts}."},
    {"gpfs",
     "GPFS is reported to keep flock in {folder} on the node. Use fcntl locks in the application, and pass "
     "--locks posix.",
     "", LockKind::kFlock},
    {"gpfs",
     "GPFS should share fcntl locks. Check that {folder} is on a native mount of one cluster on {hosts}."},
    {"beegfs",
     "BeeGFS keeps the locks in {folder} on the client by default. Set tuneUseGlobalFileLocks = true in "
     "beegfs-client.conf on {hosts}, and remount."},
    {"cifs",
     "Up to Linux 5.4, SMB keeps flock in {folder} on the client. Run a later kernel on {hosts}, or use "
     "fcntl locks in the application and pass --locks posix.",
     "", LockKind::kFlock},
    {"cifs",
     "Check that {folder} is on the same SMB share on {hosts} as elsewhere, and that the server has locking "
     "turned on."},
    {"dvs",
     "Cray DVS has no flock in {folder}, but forwards fcntl locks. Use those in the application, and pass "
     "--locks posix.",
     "", LockKind::kFlock},
    {"dvs", "Cray DVS did not share this lock in {folder}. Use a folder on a native mount, such as Lustre."},
    {"ocfs2", kOcfs2Posix, "", LockKind::kPosix},
    {"ocfs2", kOcfs2Posix, "", LockKind::kOfd},
    {"fuse.glusterfs",
     "GlusterFS shares locks through its bricks. Check that {folder} is on the same volume on {hosts} as "
     "elsewhere, and that `gluster volume status` shows every brick online."},
    {"fuse.mfs",
     "MooseFS keeps the locks in {folder} on the client under mfsnobsdlocks (flock) or mfsnoposixlocks "
     "(posix, ofd). Remount without them on {hosts}."},
    {"fuse.ceph",
     "CephFS shares locks through its metadata server. Check that {folder} is on the same file system on "
     "{hosts} as elsewhere, and remount any client that was evicted."},
    {"fuse.sshfs",
     "sshfs never passes the locks in {folder} to the server. Use a folder on a file system that does, such "
     "as NFS."},
    {"fuse.s3fs",
     "s3fs never passes the locks in {folder} to the object store. Use a folder on a file system that shares "
     "locks, such as NFS."},
    {"fuse",
     "FUSE keeps the locks in {folder} on the client unless its daemon forwards them. Turn that on for "
     "{hosts} (bindfs: --enable-lock-forwarding --multithreaded), or use another file system."},
});

constexpr std::string_view kEviction =
    "Ceph drops the locks of a client that it evicts, and refuses that client from then on. Unmount and "
    "remount on the host where `ls {word}` now fails.";

constexpr auto kLostLocks = std::to_array<Remedy>({
    {"nfs",
     "The NFS server restarted without lock reclaim, or the holder was cut off for longer than its lease."},
    {"fuse.glusterfs", "GlusterFS drops held locks when a brick restarts or a client is cut off."},
    {"ceph", kEviction},
    {"fuse.ceph", kEviction},
});

}  // namespace

std::string broken_lock_cure(const Situation& situation) {
  // The mounts were recorded at start-up, when they passed, so they cannot explain a later failure.
  if (situation.error().stage != Stage::kStartup) {
    return situation.say(
        "These locks worked at start-up, so a mount or its server has changed since. Compare `findmnt -T "
        "{word}` on {hosts} with the other hosts, and distrust what was written after the last proof.");
  }
  if (auto cure = situation.first_of(kBrokenLocks)) return *cure;
  return situation.say(
      "Mount the file system of {folder} with cluster-wide locking on every host, or choose another folder. "
      "If the application needs only some kinds of lock, name them with --locks.");
}

std::string lost_lock_cure(const Situation& situation) {
  const std::string cause =
      situation.first_of(kLostLocks)
          .value_or("The lock server restarted, or it evicted a host that it could not reach.");
  return cause + situation.say(
                     " Check the server's log, distrust what was written in {folder} after the last proof, "
                     "and start again.");
}

}  // namespace mpid
