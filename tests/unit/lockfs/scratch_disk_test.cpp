#include "lockfs/scratch_disk.hpp"

#include <fcntl.h>

#include <filesystem>

#include "os/record_file.hpp"
#include "proof/task.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

ProbeConfig config_for(const TemporaryFolder& folder) {
  return {folder.path(), {kAllLockKinds.begin(), kAllLockKinds.end()}, true, Seconds{5}};
}

TEST_CASE("a local folder passes all nine checks, and is left as it was") {
  const TemporaryFolder folder;
  const ProbeReport report = probe_file_system(config_for(folder));
  CHECK_FALSE(report.error);
  const Capability capability = report.capability.value_or(Capability{});
  REQUIRE(capability.checks.size() == kProbeChecks);
  for (const CheckResult& result : capability.checks) CHECK(result.passed);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a scratch folder is removed with its files and empty folders, and may be gone already") {
  const TemporaryFolder folder;
  const auto parent = open_folder(folder.path());
  REQUIRE(parent);
  std::filesystem::create_directories(folder.path() + "/scratch/empty");
  REQUIRE(open_file(*parent, "scratch/file", O_WRONLY | O_CREAT));
  CHECK(remove_scratch_folder(*parent, "scratch"));
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK(remove_scratch_folder(*parent, "scratch"));

  std::filesystem::create_directories(folder.path() + "/scratch/not/ours");
  CHECK_FALSE(remove_scratch_folder(*parent, "scratch"));
}

/// What comes of these ops on a real folder.
struct RealDisk {
  RealDisk() { REQUIRE(results({}, {{Call::kMakeFolder}}).empty()); }

  std::vector<OpResult> results(const ScratchFile& file, std::vector<Op> ops) {
    return run_tasks({0, {{0, file, std::move(ops)}}}, disk).results;
  }

  TemporaryFolder folder;
  ScratchDisk disk{config_for(folder), "start"};
  const std::vector<Op> refused_in_child{{Call::kLockInChild, Expect::kRefusal},
                                         {Call::kKillChild, Expect::kAnything}};
  const std::vector<Op> same_file{{Call::kStatPath}, {Call::kStatDescriptor, Expect::kSameValue}};
};

TEST_CASE_METHOD(RealDisk,
                 "a lock of each kind is refused to a second process while it is held, and only then") {
  using enum Call;
  const ScratchFile file{GENERATE(from_range(kAllLockKinds)), Purpose::kRound};
  const std::string token(kMaxValueBytes, 't');
  CHECK(results(file, {{kCreate}, {kLock}}).empty());
  CHECK(results(file, refused_in_child).empty());
  CHECK(results(file, {{kWrite, Expect::kSuccess, token}, {kUnlock}}).empty());
  CHECK(results(file, refused_in_child) == std::vector<OpResult>{{0, Anomaly::kGranted}});
  CHECK(results(file, {{kClose}, {kOpen}, {kLock}, {kRead, Expect::kValue}}) ==
        std::vector<OpResult>{{.value = token}});
  CHECK(results({}, {{kCloseAll}, {kRemoveFolder}}).empty());
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE_METHOD(RealDisk, "a holder notices that its file was replaced, and a contender never creates one") {
  using enum Call;
  const ScratchFile held{LockKind::kPosix, Purpose::kRound, 0};
  const ScratchFile other{LockKind::kPosix, Purpose::kRound, 1};
  const std::string scratch = folder.path() + "/.symcc-litmus-start/";
  CHECK(results(held, {{kCreate}, {kLock}}).empty());
  CHECK(results(held, same_file).empty());
  CHECK(results(other, {{kOpen}}).at(0).anomaly == Anomaly::kMissing);
  CHECK(results(other, {{kCreate}}).empty());
  std::filesystem::rename(scratch + other.name(), scratch + held.name());
  CHECK(results(held, same_file).at(0).anomaly == Anomaly::kChanged);
}

TEST_CASE_METHOD(RealDisk, "each request finds what the folder's path leads to by then") {
  const ScratchFile file{.purpose = Purpose::kLabelled, .label = "file"};
  CHECK(results(file, {{Call::kCreate}, {Call::kStatPath}}).empty());
  const TemporaryFolder elsewhere;
  std::filesystem::rename(folder.path(), elsewhere.path());
  std::filesystem::create_directory(folder.path());
  CHECK(results(file, {{Call::kStatPath}}).at(0).anomaly == Anomaly::kMissing);
}

TEST_CASE_METHOD(RealDisk, "a second process that cannot get as far as the lock has not been refused it") {
  const OpResult result = results({LockKind::kFlock, Purpose::kRound}, refused_in_child).at(0);
  CHECK(result.anomaly == Anomaly::kFailed);
  CHECK(result.error_number == ECHILD);
}

TEST_CASE_METHOD(RealDisk, "a mapping whose file has shrunk gives an error, and no signal") {
  using enum Call;
  const ScratchFile file{.purpose = Purpose::kLabelled, .label = "mapped"};
  CHECK(results(file, {{kCreate},
                       {kWrite, Expect::kSuccess, "old"},
                       {kStore, Expect::kSuccess, "new"},
                       {kRead, Expect::kData, "new"},
                       {kLoad, Expect::kData, "new", 0, 3}})
            .empty());
  std::filesystem::resize_file(folder.path() + "/.symcc-litmus-start/" + file.name(), 0);
  CHECK(results(file, {{kLoad, Expect::kValue, {}, 0, 3}}).at(0).error_number == EFAULT);
}

TEST_CASE("a torn line at the end of a record file does not spoil the next record") {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/records";
  for (const char* text : {"whole\n", "torn", "next\n"})
    REQUIRE(write_all(open_record_file(path)->get(), path, text));
  CHECK(*read_file(path) == "whole\ntorn\nnext\n");
}

}  // namespace
}  // namespace mpid
