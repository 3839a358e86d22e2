
#include "report/lock_table.hpp"
#include "report/reporter.hpp"
#include "report/wording.hpp"
#include "unit/catch.hpp"
#include "unit/report/samples.hpp"

namespace mpid {
namespace {

TEST_CASE("host names fold into ranges") {
  CHECK(host_ranges({"n3", "n1", "n2", "n9", "n10", "login"}) == "login,n[1-3,9-10]");
  CHECK(host_ranges({"r1n08.c2", "r1n09.c2", "r2n01.c2"}) == "r1n[08-09].c2,r2n01.c2");
  CHECK(host_ranges({"n1", "n02"}) == "n[1,02]");
  CHECK(host_ranges({"n99999999999999999999999", "7"}) == "7,n99999999999999999999999");
}

TEST_CASE("durations have three digits and a fitting unit") {
  CHECK(duration_text(Seconds(0.0042149)) == "4.21 ms");
  CHECK(duration_text(Seconds(0.9996)) == "1 s");
  CHECK(duration_text(Seconds(63.54)) == "63.5 s");
  CHECK(duration_text(Seconds(3599.7)) == "1 h");
  CHECK(duration_text(Seconds(12000)) == "3 h 20 min");
}

TEST_CASE("other people's text can neither forge a line nor steer a terminal") {
  CHECK(printable("a\nb\x1b[2J\xc2\x9b é") == "a\\x0ab\\x1b[2J\\x9b é");
}

TEST_CASE("a thousand hosts make a table of a few rows") {
  Qualification proof{.locks = {{.kind = LockKind::kFlock}, {.kind = LockKind::kPosix, .passed = true}},
                      .errors = {granted_twice(LockKind::kFlock, 500, 499)}};
  for (Rank rank = 0; rank < 1000; ++rank) {
    proof.members.push_back(member_with(rank, {"nfs", "nas:/x", rank == 500 ? "local_lock=flock" : "rw"}));
  }
  CHECK(lock_table(proof, false) == R"(
  HOSTS                  flock         posix  LOCAL PROBE
  node[000-498,501-999]  unproved      ok     ok
  node[499-500]          not_excluded  ok     ok

  HOSTS                  TYPE  SOURCE  OPTIONS
  node[000-499,501-999]  nfs   nas:/x  rw
  node500                nfs   nas:/x  local_lock=flock

)");
  CHECK(lock_table(proof, true).find("\x1b[1;31mnot_excluded\x1b[0m") != std::string::npos);
}

TEST_CASE("stale data gets one warning, and quick renewals do not flood the log") {
  Reporter reporter({});
  std::array<int, 7> lines{};
  for (Generation generation = 1; generation <= 100; ++generation) {
    const Qualification proof{.generation = generation, .passed = true, .data_coherent = false};
    for (const LogLine& line : reporter.render(proof, WallTime{}).lines)
      ++lines.at(static_cast<std::size_t>(line.level));
  }
  CHECK(lines == std::array{0, 95, 5, 1, 0, 0, 0});
}

}  // namespace
}  // namespace mpid
