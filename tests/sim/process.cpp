#include "sim/process.hpp"

#include <cmath>

namespace mpid::sim {
namespace {

/// A real loop wakes this often, and finds nothing to do. Here those turns only read the clock.
constexpr Seconds kPollingPeriod{0.1};
constexpr Seconds kTurnOfStarved{0.03};

}  // namespace

Process::Process(World& its_world, const Scenario& its_scenario)
    : world(its_world),
      scenario(its_scenario),
      clock_offset_(world.dice.up_to(Seconds{1e4})),
      last_read_at_(world.now()),
      clock_(RealInstant{last_read_at_ + clock_offset_}) {
  if (const Fault* suspension = scenario.find(FaultKind::kSuspended)) {
    suspended_from_ = suspension->at + world.dice.up_to(scenario.suspension_skew);
    suspended_until_ = suspension->at + suspension->length + world.dice.up_to(scenario.suspension_skew);
    suspended_until_ = std::max(suspended_from_, suspended_until_);
    pause(suspended_from_, suspended_until_);
  }
}

void Process::pause(Seconds from, Seconds until) {
  pauses_.emplace_back(from, until);
  std::ranges::sort(pauses_);
  world.at(until, [this] { deliver(world.now(), [] {}); });
}

Seconds Process::next_run(Seconds at) const {
  for (const auto& [from, until] : pauses_) {
    if (at >= from && at < until) at = until;
  }
  const auto& [since, period] = starved_;
  if (at < since) return at;
  const Seconds turn = since + std::floor((at - since) / period + 1e-6) * period;
  return at < turn + kTurnOfStarved ? at : next_run(turn + period);
}

void Process::after(Seconds delay, Event event) {
  const bool interrupted = world.now() < suspended_until_ && world.now() + delay >= suspended_from_;
  const Seconds lost = interrupted ? suspended_until_ - std::max(world.now(), suspended_from_) : Seconds{0};
  deliver(world.now() + delay + lost, std::move(event));
}

void Process::deliver(Seconds at, Event event) {
  world.at(next_run(std::max(at, world.now())), [this, event = std::move(event)] { wake(event); });
}

void Process::wake(const Event& event) {
  if (!halted_) event();
  if (halted_) return;
  const Instant next = tick();
  // The margin covers the rounding between the two clocks.
  if (next == kNever) return;
  const Seconds alarm =
      next_run(world.now() + std::max(Seconds{0}, next - read_clock().running) + Seconds{1e-9});
  if (alarm >= alarm_at_ && alarm_at_ > world.now()) return;
  alarm_at_ = alarm;
  world.at(alarm, [this] {
    if (alarm_at_ == world.now()) wake([] {});
  });
}

void Process::poll_until_now() {
  for (Seconds at = last_read_at_ + kPollingPeriod; at < world.now(); at += kPollingPeriod) {
    at = next_run(at);
    if (at < world.now()) clock_.read(RealInstant{at + clock_offset_});
  }
  last_read_at_ = world.now();
}

Now Process::read_clock() {
  poll_until_now();
  return clock_.read(RealInstant{world.now() + clock_offset_});
}

void Process::set_clock_back(Seconds step) {
  poll_until_now();
  clock_offset_ -= step;
}

void Thread::submit(Job job) {
  jobs_.emplace_back(std::move(job), process_.read_clock().running);
  if (jobs_.size() == 1) begin_job();
}

Stall Thread::stall(Instant now) const {
  return jobs_.empty() ? Stall{} : Stall{now - jobs_.front().second, stuck_in_};
}

void Thread::begin_job() {
  process_.after(delay_(), [this] {
    if (process_.world.witness_mount == nullptr) return run_job();
    if (!fiber_) fiber_ = std::make_unique<Fiber>(process_);
    fiber_->run([this] { run_job(); });
  });
}

void Thread::run_job() {
  Process::Event answer = jobs_.front().first(stuck_in_);
  if (!stuck_in_.empty()) return;
  process_.after(answer_delay_(), [this, answer = std::move(answer)] {
    jobs_.pop_front();
    if (!jobs_.empty()) begin_job();
    answer();
  });
}

}  // namespace mpid::sim
