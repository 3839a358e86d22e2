#include "proof/observation.hpp"

#include <stdexcept>
#include <type_traits>

#include "unit/catch.hpp"

namespace mpid {
namespace {

const Capability kNfs{{.type = "nfs4"}};

ProbeReport good_probe() { return {kNfs}; }
Identity good_processor() { return {"node1", "boot"}; }
ProcessorProvider named(const std::string& name) {
  return [name] { return Identity{name, "boot"}; };
}
std::string error_of(const Observation& seen) { return seen.error.value_or(Error{}).detail; }

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_CASE("an observation calls each probe once, and the processor even after the file system failed") {
  const bool failing = GENERATE(false, true);
  int probes = 0;
  int readings = 0;
  const auto probe = [&] {
    ++probes;
    if (failing) throw std::runtime_error("disk on fire");
    return good_probe();
  };
  const Observation seen = observe(
      std::nullopt, probe, [&] { return ++readings, good_processor(); }, std::nullopt);
  CHECK(probes == 1);
  CHECK(readings == 1);
  CHECK(seen.name == "node1");
  CHECK(seen.capability.has_value() == !failing);
  CHECK(error_of(seen) == (failing ? "disk on fire" : ""));
  CHECK(seen.valid());
}

TEST_CASE("a renewal reuses the capability and does not probe") {
  const auto probe = []() -> ProbeReport { throw std::logic_error("probed again"); };
  const Observation seen = observe(kNfs, probe, good_processor, std::nullopt);
  CHECK(seen.capability == kNfs);
  CHECK_FALSE(seen.error);
}

TEST_CASE("an exception of any type becomes error text, with a fallback where it has none") {
  static_assert(
      std::is_nothrow_invocable_v<decltype(observe), const std::optional<Capability>&, const FileSystemProbe&,
                                  const ProcessorProvider&, const std::optional<Error>&>);
  struct Alien {};
  const Observation seen = observe(
      std::nullopt, []() -> ProbeReport { throw Alien{}; },
      []() -> Identity { throw std::runtime_error(""); }, std::nullopt);
  CHECK(error_of(seen) ==
        "the file-system probe failed and gave no reason; the processor probe failed and gave no reason");
  CHECK(seen.name.empty());
  CHECK(seen.valid());
}

TEST_CASE("a request to stop stays a stop, and is no error") {
  const Observation seen = observe(
      std::nullopt, []() -> ProbeReport { throw StopRequested{}; }, good_processor, std::nullopt);
  CHECK(seen.stop_requested);
  CHECK_FALSE(seen.error);
}

TEST_CASE("a name is 1 to 255 characters without NUL") {
  for (const std::string& name : {std::string("n"), std::string(255, 'n'), repeated("ü", 255)}) {
    const Observation seen = observe(kNfs, nullptr, named(name), std::nullopt);
    CHECK(seen.name == name);
    CHECK_FALSE(seen.error);
  }
  for (const std::string& name : {std::string(), std::string(256, 'n'), std::string("a\0b", 3)}) {
    const Observation seen = observe(kNfs, nullptr, named(name), std::nullopt);
    CHECK(seen.name.empty());
    CHECK(error_of(seen).starts_with("the processor name must be 1 to 255 characters"));
    CHECK(seen.valid());
  }
}

TEST_CASE("errors are joined in a fixed order, on one line, and the first keeps its category") {
  const Observation seen = observe(
      std::nullopt, [] { return ProbeReport{.error = local_error(std::string("dis\0k", 5))}; },
      []() -> Identity { throw std::runtime_error("no\nname"); },
      Error{.category = Category::kLeaseLost, .error_number = EIO, .detail = "lease"});
  CHECK(seen.error ==
        Error{.category = Category::kLeaseLost, .error_number = EIO, .detail = "lease; dis k; no name"});
}

TEST_CASE("an error is cut at 512 characters, never inside a UTF-8 sequence") {
  const Observation seen = observe(kNfs, nullptr, named(""), local_error("x" + repeated("€", 600)));
  CHECK(error_of(seen) == "x" + repeated("€", 511));
}

TEST_CASE("a real cause is not replaced by the generic one of a missing name") {
  const Identity identity = identify([] { return Identity{"", "", "boot_id: Permission denied"}; });
  CHECK(identity.error == "boot_id: Permission denied");
}

TEST_CASE("a failed check that is not about locks is fatal only for a campaign, or on a full disk") {
  const auto fatal = [](ProbeCheck check, int number, bool campaign) {
    std::vector<Result<Done>> checks(kProbeChecks, Done{});
    checks.at(static_cast<std::size_t>(check)) = Error{.error_number = number, .detail = "why"};
    const ProbeReport report = judge_probe({}, checks, campaign);
    CHECK(std::ranges::count(report.capability->checks, false, &CheckResult::passed) == 1);
    return report.error.value_or(Error{}).detail;
  };
  CHECK(fatal(ProbeCheck::kDurableUnlink, EPERM, false).empty());
  CHECK(fatal(ProbeCheck::kDurableUnlink, EPERM, true) == "durable_unlink: why");
  CHECK(fatal(ProbeCheck::kHardLink, EPERM, true).empty());
  CHECK(fatal(ProbeCheck::kFileFsync, ENOSPC, false) == "file_fsync: why");
  CHECK(fatal(ProbeCheck::kAdvisoryLockExclusion, 0, false) == "advisory_lock_exclusion: why");
}

TEST_CASE("a membership record must be bounded, and have a name unless it reports failure") {
  CHECK(Observation{kNfs, "node1"}.valid());
  CHECK(Observation{.error = local_error("why")}.valid());
  CHECK_FALSE(Observation{kNfs}.valid());
  CHECK_FALSE(Observation{kNfs, std::string(256, 'n')}.valid());
  CHECK_FALSE(Observation{kNfs, "node1", std::string(256, 'b')}.valid());
  CHECK_FALSE(Observation{.error = local_error("")}.valid());
  CHECK_FALSE(Observation{.error = local_error("two\nlines")}.valid());
  CHECK_FALSE(Observation{.error = local_error(std::string(513, 'e'))}.valid());
  CHECK_FALSE(Observation{Capability{.checks = std::vector<CheckResult>(10)}, "node1"}.valid());
}

}  // namespace
}  // namespace mpid
