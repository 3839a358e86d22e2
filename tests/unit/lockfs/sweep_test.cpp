#include "lockfs/sweep.hpp"

#include <unistd.h>

#include <climits>
#include <filesystem>
#include <fstream>

#include "proof/scratch_names.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

/// Higher than any id that Linux gives out.
constexpr int kGone = INT_MAX;

struct Leftovers {
  std::filesystem::path make(const std::string& name) const {
    const std::filesystem::path path = folder.path() + "/" + name;
    std::filesystem::create_directories(path / "inner");
    std::ofstream(path / "inner/file").put('x');
    return path;
  }
  void run() const { sweep(*open_folder(folder.path()), table); }

  TemporaryFolder folder;
  std::string table = own_process_table("boot");
  std::string dead = owner_mark(table, kGone);
};

TEST_CASE_METHOD(Leftovers, "a sweep removes all that a dead owner of this host has left") {
  make(".symcc-litmus-0123" + dead);
  make(".symcc-probe-0123" + dead);
  std::ofstream(folder.path() + "/.symcc-probe-0123" + dead + ".published").put('x');
  run();
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE_METHOD(Leftovers, "a sweep leaves what it cannot prove dead, and what is not ours") {
  const std::string litmus = ".symcc-litmus-0123456789abcdef";
  for (const std::string& name :
       {litmus, litmus + owner_mark(table, ::getpid()),
        litmus + owner_mark(own_process_table("another boot"), kGone), litmus + owner_mark(table, -kGone),
        litmus + dead + ".saved", "results" + dead}) {
    const std::filesystem::path kept = make(name);
    run();
    CHECK(std::filesystem::exists(kept / "inner/file"));
  }
}

TEST_CASE("a process id means something only on one host, in one boot and one namespace") {
  const std::string table = process_table("host", "boot", "pid:[1]");
  CHECK(table != process_table("clone", "boot", "pid:[1]"));
  CHECK(table != process_table("host", "reboot", "pid:[1]"));
  CHECK(table != process_table("host", "boot", "pid:[2]"));
  CHECK(owner_mark(process_table("host", "", "pid:[1]"), 7).empty());
  CHECK_FALSE(scratch_owner(".symcc-litmus-0123.7", ""));
}

TEST_CASE_METHOD(Leftovers, "a sweep follows no symbolic link") {
  const std::filesystem::path precious = make("precious");
  std::filesystem::create_directory_symlink(precious, folder.path() + "/.symcc-litmus-link" + dead);
  const std::filesystem::path left = make(".symcc-litmus-0123" + dead);
  std::filesystem::create_directory_symlink(precious / "inner", left / "link");
  run();
  CHECK(std::filesystem::exists(precious / "inner/file"));
  CHECK_FALSE(std::filesystem::exists(left));
}

TEST_CASE_METHOD(Leftovers, "a sweep reads a bounded number of names") {
  for (std::size_t number = 0; number < kMostSweptNames + 5; ++number)
    std::ofstream(folder.path() + "/.symcc-probe-" + std::to_string(number) + dead + ".published").flush();
  run();
  CHECK(list_folder(*open_folder(folder.path()))->size() == 5);
}

}  // namespace
}  // namespace mpid
