#include "storage/scratch_disk.hpp"

#include <filesystem>

#include "proof/duty.hpp"
#include "storage/record_file.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

ProbePlan plan_for(const TemporaryFolder& folder) {
  return {folder.path(), {kAllLockKinds.begin(), kAllLockKinds.end()}, true, Seconds{5}};
}

TEST_CASE("a local folder passes all nine checks, and is left as it was") {
  const TemporaryFolder folder;
  const ProbeReport report = probe_file_system(plan_for(folder));
  CHECK_FALSE(report.error);
  const Capability capability = report.capability.value_or(Capability{});
  REQUIRE(capability.checks.size() == kProbeChecks);
  for (const CheckResult& result : capability.checks) CHECK(result.passed);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a lock of each kind is refused to a second process while it is held, and only then") {
  const TemporaryFolder folder;
  const LockFile file{GENERATE(from_range(kAllLockKinds))};
  ScratchDisk disk(plan_for(folder), "start");
  const std::string stamp(kStampSize, 's');
  CHECK(perform({{Duty::kMakeScratch}, {Duty::kHold, file}, {Duty::kContendInChild, file}}, stamp, disk)
            .empty());
  CHECK(perform({{Duty::kRelease, file}, {Duty::kContendInChild, file}}, stamp, disk) ==
        std::vector<Finding>{{{Duty::kContendInChild, file}, Surprise::kGranted}});
  CHECK(perform({{Duty::kClose, file}, {Duty::kReacquire, file}}, stamp, disk).empty());
  CHECK(perform({{Duty::kCloseAll}, {Duty::kRemoveScratch}}, stamp, disk).empty());
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a holder notices that its file was replaced, and a contender never creates one") {
  const TemporaryFolder folder;
  const LockFile held{LockKind::kPosix, Purpose::kRound, 0};
  const LockFile other{LockKind::kPosix, Purpose::kRound, 1};
  const std::string scratch = folder.path() + "/.symcc-litmus-start/";
  ScratchDisk disk(plan_for(folder), "start");
  CHECK(perform({{Duty::kMakeScratch}, {Duty::kHold, held}, {Duty::kIdentify, held}}, {}, disk).empty());
  CHECK(perform({{Duty::kContend, other}}, {}, disk).at(0).surprise == Surprise::kMissing);
  CHECK(perform({{Duty::kCreate, other}}, {}, disk).empty());
  std::filesystem::rename(scratch + other.name(), scratch + held.name());
  CHECK(perform({{Duty::kIdentify, held}}, {}, disk).at(0).surprise == Surprise::kReplaced);
}

TEST_CASE("a second process that cannot get as far as the lock has not been refused it") {
  const TemporaryFolder folder;
  ScratchDisk disk(plan_for(folder), "start");
  const Finding finding = perform({{Duty::kContendInChild, {}}}, {}, disk).at(0);
  CHECK(finding.surprise == Surprise::kFailed);
  CHECK(finding.error_number == ECHILD);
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
