#include "store/seeds.hpp"

#include <fstream>
#include <set>

#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

struct SeedFolder {
  using Contents = std::multiset<std::string>;

  void put(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  Contents scan_to_end() {
    Contents contents;
    for (campaign::SeedsFound found; !found.complete;) {
      found = scanner.scan();
      problems.insert(problems.end(), found.warnings.begin(), found.warnings.end());
      for (const campaign::Input& seed : found.seeds) contents.insert(seed.content);
    }
    return contents;
  }

  TemporaryFolder folder;
  std::filesystem::path root = folder.path();
  SeedScanner scanner{{root}, root / "out", 8};
  std::vector<std::string> problems;
};

TEST_CASE_METHOD(SeedFolder,
                 "a folder for AFL++ in which only we have a queue gets one warning, after a while") {
  const bool has_peer = GENERATE(false, true);
  put("symcc-mpid/queue/id:000000", "ours");
  if (has_peer) put("main/queue/id:000000", "theirs");
  scanner = SeedScanner({}, root / "out", 8, root);
  scan_to_end();
  CHECK(problems.empty());
  for (int scan = 0; scan < 30; ++scan) scan_to_end();
  CHECK(problems.size() == (has_peer ? 0 : 1));
}

TEST_CASE_METHOD(SeedFolder, "seeds are the regular files at any depth, bar the campaign's own") {
  put("a", "top");
  put("sub/deep/.b", "deep");
  put("empty", "");
  put("out/c", "corpus");
  put("other/.symcc/v1/lock", "state");
  std::filesystem::create_symlink("a", root / "link");
  std::filesystem::create_symlink("nowhere", root / "dangling");
  std::filesystem::create_directory_symlink(".", root / "loop");
  REQUIRE(::mkfifo((root / "pipe").c_str(), 0600) == 0);
  CHECK(scan_to_end() == Contents{"", "deep", "top", "top"});
  CHECK(problems.empty());
}

TEST_CASE_METHOD(SeedFolder, "of the output of AFL++, only the test cases are seeds") {
  for (const char* other : {"fuzzer_stats", "plot_data", "fuzz_bitmap", ".cur_input", ".synced/b",
                            "crashes/README.txt", "queue/.state/auto_extras/auto_000000"})
    put(std::string("afl/default/") + other, "no seed");
  put("afl/default/queue/id:000000,orig:a", "queued");
  put("afl/default/crashes/id:000000,sig:11", "crash");
  put("plain/README.txt", "text");
  CHECK(scan_to_end() == Contents{"crash", "queued", "text"});
  CHECK(SeedScanner({root / "afl"}, root / "out", 8).scan().seeds.at(0).content == "queued");
  scanner = {{root / "afl/default/queue", root / "afl/default/crashes/"}, root / "out", 8};
  CHECK(scan_to_end() == Contents{"crash", "queued"});
}

TEST_CASE_METHOD(SeedFolder, "a rescan reads only what is new or changed, and complains only once") {
  put("a", "old");
  put("b", "same");
  put("c", "far too large");
  CHECK(scan_to_end() == Contents{"old", "same"});
  put("a", "changed");
  put("d", "new");
  CHECK(scan_to_end() == Contents{"changed", "new"});
  CHECK(problems.size() == 1);
}

TEST_CASE_METHOD(SeedFolder, "seeds that vanish in the middle of a scan are skipped") {
  for (int seed = 0; seed < 300; ++seed) put("many/" + std::to_string(seed), "x");
  REQUIRE_FALSE(scanner.scan().complete);
  std::filesystem::remove_all(root / "many");
  CHECK(scan_to_end().empty());
  CHECK(problems.empty());
}

}  // namespace
}  // namespace mpid
