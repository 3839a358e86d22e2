#include "campaign/quiescence.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

/// Masters 0 and 1, both idle since second 100, with a patience of 10 s.
struct Vote {
  Vote() {
    for (const Rank master : {0, 1}) vote.hear(master, {.idle_for = Seconds{}}, kPatience, now, out);
  }

  void propose_at(double second) {
    now = Instant{Seconds{second}};
    vote.propose(kPatience, now, out);
  }
  [[nodiscard]] std::uint64_t last_poll() const {
    return std::get<Poll>(std::get<Send>(out.back()).message).id;
  }
  bool cast(Rank master, std::uint64_t busy_spells = 0, std::optional<Seconds> idle_for = kPatience) {
    return vote.hear(master, {last_poll(), idle_for, busy_spells}, kPatience, now, out);
  }

  static constexpr Seconds kPatience{10};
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
  CHECK(vote.next_proposal(kPatience).time_since_epoch().count() == 116);
}

TEST_CASE_METHOD(Vote, "ballots of a vote that was called off do not count in the next") {
  propose_at(110);
  const Status stale{last_poll(), kPatience};
  vote.call_off(now);
  propose_at(111);
  const std::uint64_t first_phase = last_poll();
  for (const Rank master : {0, 1}) vote.hear(master, stale, kPatience, now, out);
  CHECK(last_poll() == first_phase);
}

}  // namespace
}  // namespace mpid::campaign
