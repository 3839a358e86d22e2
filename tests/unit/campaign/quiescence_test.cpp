#include "campaign/quiescence.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

/// Masters 0 and 1, both idle since second 100, with a idle_time of 10 s.
struct Vote {
  Vote() {
    for (const Rank master : {0, 1}) vote.receive(master, {.idle_for = Seconds{}}, kIdleTime, now, out);
  }

  void propose_at(double second) {
    now = Instant{Seconds{second}};
    vote.propose(kIdleTime, now, out);
  }
  [[nodiscard]] std::uint64_t last_poll() const {
    return std::get<Poll>(std::get<Send>(out.back()).message).id;
  }
  bool cast(Rank master, std::uint64_t busy_periods = 0, std::optional<Seconds> idle_for = kIdleTime) {
    return vote.receive(master, {last_poll(), idle_for, busy_periods}, kIdleTime, now, out);
  }

  static constexpr Seconds kIdleTime{10};
  Quiescence vote{{0, 1}};
  Instant now{Seconds{100}};
  Actions out;
};

TEST_CASE_METHOD(Vote,
                 "a vote opens after the idle time, and commits on the last ballot of its second phase") {
  propose_at(109.9);
  CHECK_FALSE(vote.open());
  propose_at(110);
  CHECK_FALSE(cast(0));
  CHECK_FALSE(cast(1));
  CHECK_FALSE(cast(0));
  CHECK(cast(1));
}

TEST_CASE_METHOD(Vote, "a master that was busy between the phases ends the vote") {
  propose_at(110);
  cast(0);
  cast(1);
  cast(0);
  CHECK_FALSE(cast(1, 1));
  CHECK_FALSE(vote.open());
}

TEST_CASE_METHOD(Vote, "a master that has not been idle for long enough puts the next vote off") {
  propose_at(110);
  cast(1, 0, Seconds{4});
  CHECK_FALSE(vote.open());
  CHECK(vote.next_proposal(kIdleTime).time_since_epoch().count() == 116);
}

TEST_CASE_METHOD(Vote, "ballots of a vote that was called off do not count in the next") {
  propose_at(110);
  const MasterStatus stale{last_poll(), kIdleTime};
  vote.cancel(now);
  propose_at(111);
  const std::uint64_t first_phase = last_poll();
  for (const Rank master : {0, 1}) vote.receive(master, stale, kIdleTime, now, out);
  CHECK(last_poll() == first_phase);
}

}  // namespace
}  // namespace mpid::campaign
