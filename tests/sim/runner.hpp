// A worker's second thread: the real campaign::Run, with a model of the target's process and output folder.
#pragma once

#include "campaign/run.hpp"
#include "sim/job.hpp"
#include "sim/process.hpp"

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

  [[nodiscard]] Instant next_tick() const { return run_ ? run_->next_tick() : kNever; }
  [[nodiscard]] bool target_running() const { return target_running_; }

 private:
  void handle(campaign::RunEvent event);
  void launch(const campaign::LaunchTarget& action);
  /// None if it does not end by itself.
  [[nodiscard]] std::optional<ProcessExit> end_of(const Target::Node& node, campaign::Solver solver) const;
  void write_outputs(const Target::Node& node);
  void end_target(const ProcessExit& exit);
  void note(const std::string& what);

  Job& job_;
  Process& process_;
  Rank rank_;
  std::function<void(RankEvent)> post_;
  std::deque<campaign::Assign> inputs_;
  std::optional<campaign::Run> run_;
  std::optional<Target::Defect> defect_;  // As it was when this input was begun.
  bool stopping_ = false;
  bool closing_ = false;

  std::uint64_t launches_ = 0;
  bool target_running_ = false;
  std::vector<campaign::OutputEntry> entries_;
  std::map<std::string, std::string> contents_;  // By path.
  std::set<int> in_map_;  // The solver does not solve the branches of these inputs again.
  std::set<int> in_control_map_;
  bool map_hides_an_output_ = false;  // The solver has written something that will not be kept.
};

}  // namespace mpid::sim
