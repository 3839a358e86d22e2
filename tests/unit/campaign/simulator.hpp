// A seeded world for the campaign's cores: a network, a clock, a disk that outlives jobs, workers and a
// target.
//
// It checks every action against what it knows to be true, and throws at the first broken promise.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "campaign/master.hpp"

namespace mpid::campaign::simulation {

/// The target. Its inputs are numbers in decimal.
struct Graph {
  std::vector<std::vector<int>> outputs;
  std::vector<RunEnd> ends;

  [[nodiscard]] std::set<Digest> reachable(std::vector<int> from) const;
};

Input input_of(int node);

class World {
 public:
  explicit World(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] int pick(int least, int most);
  /// Mostly short, now and then a hundred times as long.
  [[nodiscard]] Seconds delay();
  void at(Instant when, std::function<void()> happening);
  /// Runs until `done`. It throws if that takes an hour.
  void run_until(const std::function<bool()>& done);
  void note(const std::string& line);
  void require(bool holds, const std::string& promise) const;
  [[nodiscard]] Instant now() const { return now_; }

  Graph graph;
  bool target_changed = false;
  std::vector<int> seeds;
  int steps_per_scan = 1;  ///< Even one that finds nothing new.
  std::map<Shelf, std::set<Digest>> shelves;
  std::vector<DoneRecord> journals;
  Fence fence = 0;

 private:
  std::mt19937_64 random_;
  Instant now_{Seconds{1000}};
  std::multimap<Instant, std::function<void()>> agenda_;
  std::vector<std::string> trace_;
};

/// One start of a campaign. It must outlive the world's agenda.
class Job {
 public:
  /// `workers` has a count for each master. `limits` gives the rest of every plan.
  Job(World& world, const std::vector<int>& workers, const Plan& limits);

  /// Every rank hears of it in its own time.
  void stop(bool failed);
  void kill() { killed_ = true; }
  void renew();
  /// That master's heartbeats never return again.
  void freeze_heartbeats(Rank master) { masters_.at(master).frozen = true; }

  [[nodiscard]] bool over() const;
  [[nodiscard]] WorkCounts counts() const;

  std::optional<StopReason> reason;
  std::optional<Error> error;
  Instant stop_began = kNever;
  std::set<Digest> assigned;

 private:
  struct MasterRank {
    std::unique_ptr<Master> core;
    Instant tick_at = kNever;
    Instant lease_ends{};
    bool frozen = false;
    bool stopping = false;
    bool forbidden = false;  ///< It has heard of a failure, or seen a higher fence.
  };
  struct WorkerRank {
    Rank master = kRoot;
    Instant free_at{};
    bool stopping = false;
  };

  void later(Seconds delay, std::function<void()> happening);
  void feed(Rank rank, Event event);
  void send(Rank from, Rank to, const Message& message);
  void work(Rank worker, const Input& input);
  void on_disk(Rank rank, std::function<Event()> effect);
  void require_right_to_work(Rank rank, const std::string& what);

  void perform(Rank rank, Send& action);
  void perform(Rank rank, Claim& action);
  void perform(Rank rank, Join& action);
  void perform(Rank rank, Heartbeat& action);
  void perform(Rank rank, Publish& action);
  void perform(Rank rank, Load& action);
  void perform(Rank rank, Append& action);
  void perform(Rank rank, ScanSeeds& action);
  void perform(Rank rank, Finish& action);
  void perform(Rank rank, Error& action);
  void perform(Rank /*rank*/, LogLine& /*action*/) {}

  World& world_;
  Plan plan_;
  std::map<Rank, MasterRank> masters_;
  std::map<Rank, WorkerRank> workers_;
  std::map<std::pair<Rank, Rank>, Instant> last_arrival_;
  /// By sender, owner and ticket.
  std::map<std::tuple<Rank, Rank, std::uint64_t>, std::vector<Input>> offers_;
  std::map<Digest, int> nodes_;
  std::set<Digest> done_before_;
  std::set<Digest> known_;
  Fence fence_ = 0;
  std::size_t seeds_scanned_ = 0;
  int scan_steps_ = 0;
  int work_in_flight_ = 0;
  bool killed_ = false;
};

}  // namespace mpid::campaign::simulation
