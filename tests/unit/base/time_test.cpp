#include "base/time.hpp"

#include "unit/catch.hpp"

namespace mpid {
namespace {

RealInstant second(double reading) { return RealInstant{Seconds{reading}}; }

TEST_CASE("a clock that is read often enough keeps real time") {
  RunningClock clock(second(100));
  const Now first = clock.read(second(100));
  Now last;
  for (int step = 1; step <= 80; ++step) last = clock.read(second(100 + step * 0.125));
  CHECK(last.running - first.running == Seconds{10});
  CHECK(last.real - first.real == Seconds{10});
}

TEST_CASE("a suspension of any length costs a quarter of a second of running time, and its whole real time") {
  const double length = GENERATE(0.5, 30.0, 86400.0);
  RunningClock clock(second(100));
  const Now before = clock.read(second(100));
  const Now after = clock.read(second(100 + length));
  CHECK(after.running - before.running == Seconds{0.25});
  CHECK(after.real - before.real == Seconds{length});
  CHECK(after.when(after.real + Seconds{2}) == after.running + Seconds{2});
}

TEST_CASE("a process that hardly ever runs still reaches its deadlines") {
  RunningClock clock(second(0));
  const Instant deadline = clock.read(second(0)).running + Seconds{2};
  int turns = 0;
  while (clock.read(second(++turns * 60)).running < deadline) continue;
  CHECK(turns == 8);
}

TEST_CASE("when the monotonic clock steps back, time stands still for that step and the step is reported") {
  RunningClock clock(second(5000));
  const Now before = clock.read(second(5000));
  const Now at_step = clock.read(second(4000));
  const Now after = clock.read(second(4000.125));
  CHECK(at_step.running == before.running);
  CHECK(after.running - before.running == Seconds{0.125});
  CHECK(after.real - before.real == Seconds{0.125});
  CHECK(after.went_back == Seconds{1000});
}

}  // namespace
}  // namespace mpid
