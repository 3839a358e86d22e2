#include "proof/phase_barrier.hpp"

#include "unit/catch.hpp"

namespace mpid {
namespace {

/// The errors of a phase in which `replying` reply, `stuck` name a call, and the others say nothing.
std::vector<Error> timeouts_among(Rank hosts, const std::vector<MasterIndex>& replying,
                                  const std::vector<MasterIndex>& stuck = {}) {
  std::vector<Member> masters;
  masters.reserve(hosts);
  for (Rank rank = kRoot; rank < hosts; ++rank)
    masters.push_back({.rank = rank, .host = "h" + std::to_string(rank), .representative = true});
  PhaseBarrier barrier(masters, {});
  ProofActions out;
  barrier.set_time_limit(Seconds{5}, {});
  for (MasterIndex master = 0; master < masters.size(); ++master)
    barrier.request(master, BeginGeneration{}, out);
  for (const MasterIndex master : replying) barrier.replied(master, false);
  barrier.tick(barrier.next_tick(), out);
  for (const MasterIndex master : stuck) barrier.stalled(master, "flock(file)");
  std::vector<Error> errors = barrier.take_timeouts();
  CHECK(barrier.take_timeouts().empty());
  return errors;
}

TEST_CASE("when none of two or more other hosts answers, the timeout is put down to the root's") {
  CHECK(timeouts_among(3, {0}).size() == 1);
  CHECK(timeouts_among(3, {0}).at(0).host == "h0");
  CHECK(timeouts_among(3, {}, {0}).at(0).host == "h0");
  CHECK(timeouts_among(2, {0}).at(0).host == "h1");
  CHECK(timeouts_among(4, {0, 1}).at(0).host == "h2");
}

TEST_CASE("a host that does not answer is blamed, rather than one that waits in a call meanwhile") {
  const std::vector<Error> errors = timeouts_among(3, {1}, {0});
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].host == "h2");
  CHECK(errors[0].detail.ends_with("h0 (rank 0) is stuck in flock(file)"));
}

}  // namespace
}  // namespace mpid
