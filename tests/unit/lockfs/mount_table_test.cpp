#include "fuzz/mount_table_property.hpp"
#include "unit/catch.hpp"
#include "unit/mangle.hpp"

namespace mpid {
namespace {

constexpr std::string_view kTable =
    "70 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
    "7 70 0:52 / /my\\040home\\134 rw,nosuid shared:2 master:3 - nfs server:/a\\040b rw,local_lock=flock\n"
    "8 70 0:53 / /bare ro - tmpfs  size=4k\n";

TEST_CASE("a mount is found by its whole id, with its escapes undone and both sets of options") {
  CHECK(find_mount(kTable, "7") ==
        Mount{"nfs", "server:/a b", "rw,nosuid,rw,local_lock=flock", "/my home\\"});
  CHECK(find_mount(kTable, "8") == Mount{"tmpfs", "", "ro,size=4k", "/bare"});
  CHECK_FALSE(find_mount(kTable, "9"));
}

TEST_CASE("the kernel names the mount of an open folder") {
  const auto mount = mount_of(*open_folder("/proc/self"));
  CHECK(mount->type == "proc");
  CHECK(mount->point == "/proc");
}

TEST_CASE("a damaged mount table yields a bounded mount or none") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) REQUIRE(mount_table_is_read_faithfully(mangle(std::string(kTable), random)));
  CHECK(mount_table_is_read_faithfully("7 1 0:1 / / rw - overlay overlay " + std::string(10000, 'o')));
}

}  // namespace
}  // namespace mpid
