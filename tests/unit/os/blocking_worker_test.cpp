#include "os/blocking_worker.hpp"

#include "unit/catch.hpp"

namespace mpid {
namespace {

constexpr Seconds kAmple{60};

TEST_CASE("a worker that hangs says for how long and in which call, and goes on in order", "[threads]") {
  std::promise<void> entered;
  std::promise<void> thawed;
  std::vector<int> order;
  BlockingWorker worker;
  worker.submit([&] {
    const TracedCall traced("write", "metrics.jsonl");
    entered.set_value();
    thawed.get_future().wait();
    order.push_back(1);
  });
  entered.get_future().wait();
  CHECK_FALSE(worker.call_within(Seconds{0.01}, [&] { return order.push_back(2), true; }));
  const Stall stall = worker.stall();
  CHECK(worker.backlog() == 2);
  thawed.set_value();
  CHECK(stall.length >= Seconds{0.01});
  CHECK(stall.call == "write(metrics.jsonl)");
  CHECK(worker.call_within(kAmple, [&] { return order; }) == std::vector{1, 2});
}

TEST_CASE("a job that reports progress has stalled only since then", "[threads]") {
  std::promise<void> thawed;
  BlockingWorker worker;
  worker.submit([&] { thawed.get_future().wait(); });
  CHECK_FALSE(worker.drain(Seconds{0.01}));
  const Instant before = read_clock().running;
  worker.note_progress();
  const Seconds stalled = worker.stall().length;
  CHECK(stalled <= read_clock().running - before);
  thawed.set_value();
  CHECK(worker.drain(kAmple));
}

}  // namespace
}  // namespace mpid
