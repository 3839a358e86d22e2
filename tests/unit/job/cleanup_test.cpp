#include "job/cleanup.hpp"

#include "unit/catch.hpp"

namespace mpid {
namespace {

TEST_CASE("a stop waits for a disk that the proof has abandoned, and removes the scratch folder anyway") {
  constexpr DiskId kLitmus{0, 0};
  constexpr DiskId kTrial{0, 1};
  const auto at = [](double second) { return Instant{Seconds{second}}; };
  Cleanup cleanup;
  RankActions out;
  cleanup.asked(kTrial);
  cleanup.asked(kLitmus);
  cleanup.answered(kLitmus);
  cleanup.close_files(std::nullopt, Seconds{10}, at(0), out);
  cleanup.finish({.disk = kLitmus}, out);
  CHECK(cleanup.running());

  const bool returns = GENERATE(true, false);
  if (returns) {
    cleanup.answered(kTrial);
    cleanup.finish({.disk = kTrial}, out);
  }
  cleanup.tick("host", "fsync", at(11), out);
  CHECK_FALSE(cleanup.running());
  CHECK(cleanup.stuck() == !returns);

  out.clear();
  cleanup.remove_scratch(kLitmus, std::nullopt, Seconds{10}, at(11), out);
  CHECK(std::get<RunTasks>(out.at(0)).tasks.at(0).ops.at(0).call == Call::kRemoveFolder);
}

}  // namespace
}  // namespace mpid
