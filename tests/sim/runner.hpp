// A worker's second thread: the real campaign::Worker, with a model of the target's process and output
// folder.
#pragma once

#include "campaign/worker.hpp"
#include "sim/coverage_target.hpp"
#include "sim/job.hpp"

namespace mpid::sim {

class ModelRunner {
 public:
  ModelRunner(Job& job, Process& process, Rank rank, std::function<void(RankEvent)> post)
      : job_(job), process_(process), rank_(rank), post_(std::move(post)) {}

  void submit(campaign::Assign assign) { enqueue(inputs_, std::move(assign)); }
  void close() { stopping_ = closing_ = true; }
  void tick();
  /// A TERM from the batch system.
  void terminate_target() {
    end_target({.kind = ProcessExit::Kind::kSignalled, .code = SIGTERM, .interrupted = true});
  }

  [[nodiscard]] Instant next_tick() const { return busy_ ? core_.next_tick() : kNever; }
  [[nodiscard]] bool target_running() const { return target_running_; }

 private:
  void handle(campaign::RunEvent event);
  std::optional<campaign::RunEvent> perform(campaign::RunAction& action);
  void hear_server();
  void launch(const campaign::LaunchTarget& action);
  /// Notes the node's branches in the map that the solver has. Returns whether they were new there.
  bool solves(int number, campaign::Solver solver);
  /// None if it does not end by itself.
  [[nodiscard]] std::optional<ProcessExit> end_of(const Target::Node& node, campaign::Solver solver) const;
  void write_outputs(const Target::Node& node);
  void write(const std::string& path, const std::string& content, bool regular = true);
  void end_target(const ProcessExit& exit);
  void note(const std::string& what);

  Job& job_;
  Process& process_;
  Rank rank_;
  std::uint32_t host_ = job_.scenario.host_of_rank.at(rank_);
  std::function<void(RankEvent)> post_;
  std::deque<campaign::Assign> inputs_;
  campaign::Worker core_{job_.scenario.settings.campaign};
  bool busy_ = false;
  std::optional<Target::Defect> defect_;  // As it was when this input was begun.
  bool stopping_ = false;
  bool closing_ = false;
  ModelCoverageTarget coverage_target_{job_.world, process_, host_, [this] { hear_server(); }};

  std::uint64_t launches_ = 0;
  bool target_running_ = false;
  std::optional<Seconds> computing_since_;  // None for a launch that takes next to no CPU time.
  std::uint64_t peak_memory_ = 0;
  std::vector<campaign::OutputEntry> entries_;
  std::map<std::string, std::string> contents_;  // By path.
  campaign::BitSet map_;  // The solver does not solve the branches of these inputs again.
  campaign::BitSet control_map_;
  bool map_hides_an_output_ = false;  // The solver has written something that will not be kept.
};

}  // namespace mpid::sim
