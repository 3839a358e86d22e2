#include "proof/applications.hpp"

namespace mpid {

const std::vector<ApplicationEntry>& application_table() {
  using enum Application;
  using enum Guarantee;
  static const std::vector<ApplicationEntry> table{
      {kSqlite,
       "sqlite",
       "SQLite with a rollback journal, its default",
       LockKind::kPosix,
       {kFreshData, kByteRanges, kSharedLocks},
       "It takes shared and exclusive locks on single bytes and upgrades them (`os_unix.c`). It keeps the "
       "database open, and reads the change counter under the lock to judge its own cache (`pager.c`)."},
      {kSqliteWal,
       "sqlite-wal",
       "SQLite with `journal_mode=WAL`",
       LockKind::kPosix,
       {kFreshData, kByteRanges, kSharedLocks, kSharedMmap},
       "As `sqlite`, and all processes share the log's index through a mapping of the `-shm` file."},
      {kHdf5,
       "hdf5",
       "HDF5 files that processes open in turn",
       LockKind::kFlock,
       {kFreshData, kSharedLocks, kCloseToOpen},
       "It opens the file first and locks it afterwards, shared for reading and exclusive for writing "
       "(`H5FDsec2.c`)."},
      {kFilelock,
       "filelock",
       "Python's `FileLock`, or `flock(1)`, around the use of files that already exist",
       LockKind::kFlock,
       {kCloseToOpen},
       "The lock is on a file of its own (`filelock/_unix.py`), so the data files are opened and closed "
       "under it."},
      {kLockFile,
       "lock-file",
       "A file or folder whose existence is the lock, such as `SoftFileLock`, around the use of files that "
       "already exist",
       std::nullopt,
       {kCloseToOpen, kExclusiveCreate},
       "The holder is whoever creates the name (`filelock/_soft.py`), and the data files are opened and "
       "closed under it."},
      {kGit,
       "git",
       "A repository that several hosts commit or push to",
       std::nullopt,
       {kCloseToOpen, kExclusiveCreate, kAtomicRename},
       "It creates a ref's `.lock` file with O_EXCL, reads the ref, and renames the lock file over it "
       "(`refs/files-backend.c`). It replaces `packed-refs` in the same way."},
      {kAppendLog,
       "append-log",
       "One log that several hosts append to without a lock, as with `>>`",
       std::nullopt,
       {kAtomicAppend},
       "It relies on O_APPEND to find the end of the file and write there in one step (`open(2)`)."},
      {kMpiIo,
       "mpi-io",
       "Ranks that write parts of one file through MPI-IO",
       LockKind::kPosix,
       {kFreshData, kByteRanges, kDisjointWrites},
       "ROMIO writes contiguous parts without a lock, and reads, changes and rewrites a range under one for "
       "the "
       "others (`ad_write_str.c`)."},
  };
  return table;
}

std::vector<Application> all_applications() {
  std::vector<Application> all;
  for (const ApplicationEntry& entry : application_table()) all.push_back(entry.application);
  return all;
}

std::string_view name(Application application) {
  return application_table().at(static_cast<std::size_t>(application)).name;
}

std::vector<Claim> claims_of(Application application) {
  const ApplicationEntry& entry = application_table().at(static_cast<std::size_t>(application));
  std::vector<Claim> claims{{Guarantee::kCrossHost}};
  if (entry.lock) claims.push_back({Guarantee::kExclusion, entry.lock});
  for (const Guarantee guarantee : entry.guarantees) {
    claims.push_back({guarantee, entry_of(guarantee).locks == LockUse::kNone ? std::nullopt : entry.lock});
  }
  return claims;
}

}  // namespace mpid
