#include "report/hints.hpp"

#include <cerrno>

#include "unit/catch.hpp"
#include "unit/report/samples.hpp"

namespace mpid {
namespace {

/// The hint where two hosts have the same mount.
std::string hint_on(const Mount& mount, const Error& error, const std::string& directory = "/shared") {
  return hint_for(error, {directory, {member_with(0, mount), member_with(1, mount)}});
}

Error broken(Guarantee guarantee, Category category = Category::kBrokenGuarantee) {
  return {.stage = Stage::kStartup, .category = category, .guarantee = guarantee};
}

bool says(const std::string& hint, std::string_view words) {
  UNSCOPED_INFO(hint);
  return hint.find(words) != std::string::npos;
}

TEST_CASE("the cure for a double grant follows from the mount") {
  const auto [type, options, words] = GENERATE(table<std::string, std::string, std::string>({
      {"nfs", "rw,vers=3,nolock,local_lock=all", "with nolock"},
      {"nfs", "rw,local_lock=flock", "--locks posix"},
      {"nfs4", "rw,local_lock=none", "same NFS export"},
      {"lustre", "rw,localflock", "Remount with -o flock"},
      {"gpfs", "rw", "--locks posix"},
      {"beegfs", "rw", "tuneUseGlobalFileLocks"},
      {"cifs", "rw,nobrl", "with nobrl"},
      {"fuse.glusterfs", "rw", "gluster volume status"},
      {"fuse.mfs", "rw", "mfsnobsdlocks"},
      {"cifs", "rw", "--locks posix"},
      {"smb3", "rw,nobrl", "with nobrl"},
      {"dvs", "rw", "--locks posix"},
      {"gfs2", "rw,localflocks", "with localflocks"},
      {"ocfs2", "rw,localflocks", "with localflocks"},
      {"fuse.s3fs", "rw", "object store"},
      {"fuse.other", "rw", "FUSE"},
      {"unheard-of", "rw", "cluster-wide locking"},
  }));
  const Mount mount{.type = type, .options = options};
  const std::string hint = hint_for(granted_twice(LockKind::kFlock, 0, 1),
                                    {"/shared", {member_with(0, mount), member_with(1, mount)}});
  INFO(hint);
  CHECK(hint.find(words) != std::string::npos);
}

TEST_CASE("a hint blames only the host whose options tell") {
  const std::vector members{member_with(0, {.type = "nfs", .options = "rw"}),
                            member_with(1, {.type = "nfs", .options = "rw,nolock"})};
  CHECK(hint_for(granted_twice(LockKind::kPosix, 0, 1), {"/shared", members})
            .starts_with("NFS is mounted with nolock on node001,"));
}

TEST_CASE("an option is blamed on every host that has it, and not only on those that the error names") {
  std::vector<Member> members;
  for (Rank rank = 0; rank < 100; ++rank)
    members.push_back(member_with(rank, {.type = "nfs", .options = rank < 50 ? "rw" : "rw,nolock"}));
  CHECK(says(hint_for(granted_twice(LockKind::kPosix, 49, 50), {"/shared", members}), "on node[050-099],"));
}

TEST_CASE("a mount that shares only one kind of lock recommends that kind") {
  const LockKind kind = GENERATE(LockKind::kPosix, LockKind::kOfd);
  CHECK(says(hint_on({.type = "ocfs2"}, granted_twice(kind, 0, 1)), "--locks flock"));
  CHECK_FALSE(says(hint_on({.type = "cifs"}, granted_twice(kind, 0, 1)), "--locks posix"));
  CHECK_FALSE(says(hint_on({.type = "dvs"}, granted_twice(kind, 0, 1)), "--locks posix"));
}

/// One error for each way in which a cure is chosen.
std::vector<Error> errors_of_every_sort() {
  std::vector<Error> errors;
  for (int number = 0; number <= static_cast<int>(last_of(Category{})); ++number) {
    const auto category = static_cast<Category>(number);
    if (category == Category::kUsage) continue;
    for (const Stage stage : {Stage::kStartup, Stage::kRenewal, Stage::kShutdown})
      errors.push_back({.stage = stage, .category = category, .rank = 0});
    for (const LockKind kind : kAllLockKinds)
      errors.push_back({.stage = Stage::kStartup, .category = category, .lock_kind = kind});
  }
  for (const GuaranteeEntry& entry : kGuarantees) {
    for (const Category category : {Category::kBrokenGuarantee, Category::kTimeout, Category::kIoError})
      errors.push_back(broken(entry.guarantee, category));
  }
  for (const int number : {ESHUTDOWN, ENOENT, ENOSPC, EROFS, EACCES, ESTALE, EIO, ENOLCK, EMFILE})
    errors.push_back({.error_number = number});
  errors.push_back({.category = Category::kTimeout, .detail = "master 0 local probe failed: stuck"});
  return errors;
}

TEST_CASE("every cure names the folder, and only NFS gets advice about NFS's services") {
  const std::string type = GENERATE("nfs", "lustre", "gpfs", "beegfs", "cifs", "dvs", "gfs2", "ocfs2", "ceph",
                                    "9p", "ext4", "fuse.ceph-fuse", "fuse.glusterfs", "fuse.mfs",
                                    "fuse.sshfs", "fuse.s3fs", "fuse", "unheard-of");
  std::string wrong;
  for (const char* options : {"rw", "nolock,nocto,nobrl,localflock,localflocks", "local_lock=all,noflock",
                              "local_lock=flock,local_lock=posix"}) {
    for (const Error& error : errors_of_every_sort()) {
      const std::string hint = hint_on({.type = type, .options = options}, error, "/my/{work}");
      const auto has = [&](std::string_view words) { return hint.find(words) != std::string::npos; };
      if (!has("/my/{work}") || has("DIR ") || (type != "nfs" && (has("grace period") || has("lockd"))))
        wrong += hint + "\n";
    }
  }
  INFO(wrong);
  CHECK(wrong.empty());
}

TEST_CASE("there is a cure even if neither the folder nor any mount is known") {
  for (const Error& error : errors_of_every_sort()) CHECK(hint_for(error, {}).ends_with("."));
}

TEST_CASE("a command in a cure can be pasted into a shell") {
  const auto [directory, command] = GENERATE(table<std::string, std::string>({
      {"/a-b/c_1.d", "`findmnt -T /a-b/c_1.d`"},
      {"/my work/$HOME", "`findmnt -T '/my work/$HOME'`"},
      {"/it's", R"(`findmnt -T '/it'\''s'`)"},
      {"/a\n'\\", R"(`findmnt -T $'/a\x0a\x27\x5c'`)"},
  }));
  const std::string hint =
      hint_on({.type = "nfs"}, {.stage = Stage::kStartup, .category = Category::kNotShared}, directory);
  CHECK(says(hint, command));
  CHECK_FALSE(says(hint, "\n"));
}

TEST_CASE("stale data gets the cure of its own mount, and of no other") {
  const std::vector<std::pair<std::string, std::string>> cures{
      {"fuse.glusterfs", "direct-io-mode=enable"},
      {"fuse.ceph-fuse", "Set fuse_disable_pagecache"},
      {"ceph", "fstat"},
      {"9p", "with cache=none."},
      {"cifs", "cache=none,actimeo=0"},
      {"nfs4", "local_lock"},
      {"fuse.other", "direct_io"},
      {"unheard-of", "No mount option"},
  };
  for (const auto& [type, own] : cures) {
    const std::string hint = hint_on({.type = type, .options = "nocto"}, {.category = Category::kStaleData});
    for (const auto& [other, words] : cures) CHECK(says(hint, words) == (other == type));
    CHECK_FALSE(says(hint, "nocto"));
  }
}

TEST_CASE("a broken guarantee tells what the application can do, whether or not an option helps") {
  using enum Guarantee;
  const auto [guarantee, words] = GENERATE(table<Guarantee, std::string>({
      {kFreshData, "fresh names"},
      {kByteRanges, "lock whole files"},
      {kSharedLocks, "exclusive locks"},
      {kCloseToOpen, "fresh name"},
      {kExclusiveCreate, "instead of a lock file"},
      {kAtomicRename, "instead of renaming"},
      {kLockedAppend, "one log for each host"},
      {kAtomicAppend, "a lock round each append"},
      {kDisjointWrites, "whole pages"},
      {kSharedMmap, "journal_mode=DELETE"},
  }));
  for (const char* type : {"nfs", "9p", "unheard-of"})
    CHECK(says(hint_on({.type = type}, broken(guarantee)), words));
}

TEST_CASE("an option is recommended only for the guarantees that it gives") {
  const Mount nocto{.type = "nfs", .options = "rw,nocto"};
  CHECK(says(hint_on(nocto, broken(Guarantee::kCloseToOpen)), "with nocto on node[000-001],"));
  CHECK(says(hint_on({.type = "nfs", .options = "vers=3"}, broken(Guarantee::kCloseToOpen)), "vers=4.2"));
  CHECK(says(hint_on(nocto, broken(Guarantee::kAtomicAppend)), "No mount option"));
  CHECK(says(hint_on({.type = "fuse.s3fs"}, broken(Guarantee::kCloseToOpen)), "No mount option"));
}

TEST_CASE("no option and no longer time limit is offered for fresh-data on MooseFS") {
  const Category category = GENERATE(Category::kStaleData, Category::kTimeout);
  const std::string hint =
      hint_on({.type = "fuse.mfs"}, {.category = category, .guarantee = Guarantee::kFreshData});
  CHECK(hint.starts_with("No mount option is known to give fresh-data"));
}

TEST_CASE("close-to-open that is undecided on NFS 3 is cured by NFS 4, and elsewhere by more time") {
  const Error undecided = broken(Guarantee::kCloseToOpen, Category::kTimeout);
  CHECK(says(hint_on({.type = "nfs", .options = "rw,vers=3,hard"}, undecided), "vers=4.2"));
  for (const Mount& other :
       {Mount{.type = "nfs", .options = "vers=4.2"}, Mount{.type = "cifs", .options = "vers=3"}})
    CHECK(says(hint_on(other, undecided), "raise --guarantee-timeout"));
}

TEST_CASE("a timeout names the flag that set its limit") {
  const Mount nfs{.type = "nfs"};
  Error slow = broken(Guarantee::kFreshData, Category::kTimeout);
  CHECK(says(hint_on(nfs, slow), "raise --guarantee-timeout"));
  slow.stage = Stage::kRenewal;
  CHECK(says(hint_on(nfs, slow), "raise --probe-timeout"));

  const Error probe{.stage = Stage::kStartup,
                    .category = Category::kTimeout,
                    .detail = "master 1 local probe failed: after 5 s"};
  CHECK(says(hint_on(nfs, probe), "raise --local-probe-timeout"));
  CHECK_FALSE(says(hint_on(nfs, probe), "grace"));
  CHECK(says(hint_on(nfs, {.stage = Stage::kShutdown, .category = Category::kTimeout}), "--shutdown-grace"));
}

TEST_CASE("a timeout gives the time that its own mount takes to recover") {
  const auto [type, words] = GENERATE(table<std::string, std::string>({
      {"nfs4", "90 s"},
      {"lustre", "300 to 900 s"},
      {"ceph", "45 s"},
      {"fuse.glusterfs", "42 s"},
      {"ext4", "only slow"},
  }));
  const std::string hint =
      hint_on({.type = type}, {.stage = Stage::kRenewal, .category = Category::kTimeout, .rank = 1});
  CHECK(says(hint, words));
  CHECK(says(hint, "--probe-timeout"));
}

TEST_CASE("an evicted Ceph client is told to remount, even if its probe never found the mount") {
  const auto [type, number] =
      GENERATE(table<std::string, int>({{"fuse.ceph-fuse", ESHUTDOWN}, {"ceph", EACCES}}));
  CHECK(
      says(hint_on({.type = type}, {.stage = Stage::kRenewal, .category = Category::kLockLost}), "remount"));

  const Error refused{
      .stage = Stage::kStartup, .category = Category::kObservation, .rank = 1, .error_number = number};
  const std::string hint =
      hint_for(refused, {"/shared", {member_with(0, {.type = type}), {.rank = 1, .host = "node001"}}});
  CHECK(says(hint, "evicted the client on node001"));
  CHECK(says(hint, "remount"));
}

TEST_CASE("a folder that is not shared is blamed on the hosts where it is local") {
  const std::vector members{member_with(0, {.type = "ext4"}), member_with(1, {.type = "nfs"}),
                            member_with(2, {.type = "nfs"})};
  const Error unshared{.stage = Stage::kStartup, .category = Category::kNotShared, .rank = 1};
  CHECK(
      hint_for(unshared, {"/shared", members}).starts_with("On node000, /shared is on a local file system."));
}

}  // namespace
}  // namespace mpid
