// One simulated job: its ranks, the network between them, and their launcher.
#pragma once

#include "report/reporter.hpp"
#include "sim/campaign_audit.hpp"
#include "sim/file_system.hpp"

namespace mpid::sim {

class RankProcess;
class GuardProcess;

/// It starts at once, and must outlive the running of the world.
class Job {
 public:
  Job(World& world, Scenario scenario);
  ~Job();

  void send(Rank from, Rank to, const Message& message);
  /// When something that is sent now gets from one host to another: kForever if they are cut apart for good.
  Seconds arrival(std::uint32_t from, std::uint32_t to);
  RankProcess& rank(Rank number) { return *ranks_.at(number); }
  void write(const Record& record);
  void rank_exited(Rank rank, const ExitPlan& plan);

  /// The launcher passes a TERM on to all ranks.
  void terminate();
  void kill();
  /// Adds a fault to those of the scenario, from its `at` on.
  void inject(Fault fault);
  /// Whether a fault of this kind has begun on that rank.
  [[nodiscard]] bool suffers(FaultKind kind, Rank rank) const;
  /// Whether the launcher has exited, and guard and its command if there are any.
  [[nodiscard]] bool over() const;

  World& world;
  Scenario scenario;
  JobHistory history;
  Server server{scenario, world, history};
  CampaignAudit audit{world, scenario, history};

 private:
  void schedule(const Fault& fault);
  void begin(const Fault& fault);
  void count_and_trace(Rank from, Rank to, const Message& message);
  /// When the two hosts can next reach each other.
  [[nodiscard]] Seconds joined_at(std::uint32_t host, std::uint32_t other) const;
  /// The launcher learns at once or after a cut, and ends the job.
  void abort_from(Rank rank, int exit_code);
  void end(int exit_code);

  std::vector<std::unique_ptr<RankProcess>> ranks_;
  std::unique_ptr<GuardProcess> guard_;
  std::optional<Reporter> reporter_;
  std::map<std::pair<Rank, Rank>, Seconds> last_arrival_;
  Seconds launched_at_ = world.now();
  Seconds generation_began_at_ = world.now();
  std::size_t exited_ = 0;
};

/// The whole of one scenario, in a world of its own.
struct Simulation {
  JobHistory history;
  std::vector<std::string> broken;  ///< A sentence for each promise that was not kept.
  std::string trace;
};
/// Without a `target`, a campaign gets a random one.
Simulation simulate(const Scenario& scenario, bool traced = false, const Target& target = {});

}  // namespace mpid::sim
