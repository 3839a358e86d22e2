#include <future>
#include <vector>

#include "node/inbox.hpp"
#include "node/outlet.hpp"
#include "unit/catch.hpp"

namespace mpid {
namespace {

constexpr Seconds kAmple{60};

TEST_CASE("jobs of several lanes all reach the inbox, each lane's in order", "[threads]") {
  constexpr std::size_t kJobs = 500;
  Inbox inbox;
  std::array<std::vector<std::size_t>, 3> seen;
  {
    std::array<Lane, 3> lanes;
    for (std::size_t job = 0; job < kJobs; ++job) {
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        lanes.at(lane).submit([&, lane, job] {
          inbox.post([&, lane, job](Instant /*now*/) { seen.at(lane).push_back(job); });
        });
      }
      inbox.deliver({});
    }
  }
  inbox.deliver({});
  for (const std::vector<std::size_t>& jobs : seen) {
    CHECK(jobs.size() == kJobs);
    CHECK(std::is_sorted(jobs.begin(), jobs.end()));
  }
}

TEST_CASE("a write that hangs is a timeout that names its call", "[threads]") {
  std::promise<void> entered;
  std::promise<void> thawed;
  Outlet outlet;
  outlet.submit([&] {
    const TracedCall traced("write", "metrics.jsonl");
    entered.set_value();
    thawed.get_future().wait();
    return Done{};
  });
  entered.get_future().wait();
  CHECK_FALSE(outlet.trouble(kAmple));
  const Error error = outlet.flush(Seconds{0.01}).value_or(Error{});
  thawed.set_value();
  CHECK(error.category == Category::kTimeout);
  CHECK(error.detail.ends_with("write(metrics.jsonl)"));
  CHECK_FALSE(outlet.flush(kAmple));
}

TEST_CASE("nothing is written after a write that failed", "[threads]") {
  bool written = false;
  Outlet outlet;
  outlet.submit([] { return IoError{"write", "pipe", EPIPE}; });
  outlet.submit([&] { return written = true, Done{}; });
  CHECK(outlet.flush(kAmple).value_or(Error{}).error_number == EPIPE);
  CHECK_FALSE(written);
}

}  // namespace
}  // namespace mpid
