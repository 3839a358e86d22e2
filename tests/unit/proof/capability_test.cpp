#include "proof/capability.hpp"

#include "unit/catch.hpp"

namespace mpid {
namespace {

TEST_CASE("a file system has one kind, whatever the mount table calls it") {
  CHECK(Mount{.type = "smb3"}.kind() == "cifs");
  CHECK(Mount{.type = "fuse", .source = "mfs#hub:9421"}.kind() == "fuse.mfs");
  CHECK(Mount{.type = "nfs4"}.kind() == "nfs4");
}

TEST_CASE("an option is found by its whole name") {
  const Mount mount{.type = "nfs", .options = "rw,mountvers=4,vers=3,nolock,local_lock=all"};
  CHECK(mount.option_value("vers") == "3");
  CHECK(mount.option_value("nolock") == "");
  CHECK_FALSE(mount.option_value("lock"));
  CHECK(mount.has_option("local_lock=all"));
  CHECK_FALSE(mount.has_option("local_lock"));
  CHECK_FALSE(mount.has_option("local_lock=flock"));
  CHECK(mount.may_be_nfs3());
}

}  // namespace
}  // namespace mpid
