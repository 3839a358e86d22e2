// What a rank and guard have in common: a loop that sleeps, a clock, and being suspended, frozen or ended.
//
// A process learns of a suspension as the real one does: from nothing but the readings of its monotonic
// clock.
#pragma once

#include <deque>

#include "base/core.hpp"
#include "sim/fiber.hpp"
#include "sim/world.hpp"

namespace mpid::sim {

class Process {
 public:
  using Event = std::function<void()>;

  Process(World& world, const Scenario& scenario);
  virtual ~Process() = default;
  Process(const Process&) = delete;

  /// For something that this process or its child does. A suspension puts it off by its whole length.
  void after(Seconds delay, Event event);
  /// For something that comes from outside. It waits for the end of a suspension.
  void deliver(Seconds at, Event event);
  /// It does not run in this time. Call it before that begins.
  void pause(Seconds from, Seconds until);
  /// From then on it runs for 30 ms in every `period`.
  void starve(Seconds from, Seconds period) { starved_ = {from, period}; }
  Now read_clock();
  void set_clock_back(Seconds step);
  /// Nothing more happens in it.
  void halt() { halted_ = true; }
  [[nodiscard]] bool halted() const { return halted_; }

  World& world;
  const Scenario& scenario;

 protected:
  /// Follows every event. Returns when it is needed again.
  virtual Instant tick() = 0;

 private:
  void wake(const Event& event);
  void poll_until_now();
  /// The first moment from `at` on at which it runs.
  [[nodiscard]] Seconds next_run(Seconds at) const;

  Seconds suspended_from_ = kForever;
  Seconds suspended_until_ = kForever;
  std::vector<std::pair<Seconds, Seconds>> pauses_;  // In order, with the suspension.
  std::pair<Seconds, Seconds> starved_{kForever, {}};
  Seconds clock_offset_;
  Seconds last_read_at_;
  RunningClock clock_;
  Seconds alarm_at_ = kForever;
  bool halted_ = false;
};

/// Stands in for a BlockingWorker.
class Thread {
 public:
  /// A job has its effect at once, and returns how it is answered. It hangs for ever by setting `stuck_in`.
  /// In a world with witnesses it runs in a Fiber, and may sleep.
  using Job = std::function<Process::Event(std::string& stuck_in)>;

  /// `delay` says how long a job waits before its effect, and `answer_delay` how long its answer takes.
  Thread(Process& process, std::function<Seconds()> delay, std::function<Seconds()> answer_delay)
      : process_(process), delay_(std::move(delay)), answer_delay_(std::move(answer_delay)) {}

  void submit(Job job);
  [[nodiscard]] Stall stall(Instant now) const;
  [[nodiscard]] std::size_t backlog() const { return jobs_.size(); }

 private:
  void begin_job();
  void run_job();

  Process& process_;
  std::function<Seconds()> delay_;
  std::function<Seconds()> answer_delay_;
  std::deque<std::pair<Job, Instant>> jobs_;
  std::string stuck_in_;
  std::unique_ptr<Fiber> fiber_;
};

}  // namespace mpid::sim
