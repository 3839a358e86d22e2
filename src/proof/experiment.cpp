#include "proof/experiment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace mpid {

bool GenerationContext::litmus_tests_the_cache() const {
  return renewal() && !std::ranges::includes(config.required, claims_of(Guarantee::kFreshData, config.kinds));
}

Team GenerationContext::team(std::optional<LockKind> kind) const {
  for (const std::optional<LockKind> census : {kind, std::optional<LockKind>()}) {
    if (const auto roster = rosters.find(census); roster != rosters.end())
      return roster->second.settled ? roster->second.sound : Team{};
  }
  Team all(config.ring.hosts);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::string GenerationContext::new_label(std::string_view stem) {
  return fmt::format("{}-{}.{}", stem, generation, ++labels);
}

Experiment::Experiment(GenerationContext& context, std::vector<LockKind> kinds, std::vector<Step> steps)
    : context_(context) {
  follow(std::move(kinds), std::move(steps));
}

void Experiment::follow(std::vector<LockKind> kinds, std::vector<Step> steps) {
  ensure(std::ranges::is_sorted(steps, {}, &Step::phase), "steps are in the order of their phases");
  kinds_ = std::move(kinds);
  steps_ = std::move(steps);
  next_step_ = 0;
}

Phase Experiment::next_phase(Now now) {
  if (table_ended()) on_end_of_table(now);
  if (table_ended()) return {};
  before_phase(now);
  const std::size_t first = next_step_;
  while (next_step_ < steps_.size() && steps_[next_step_].phase == steps_[first].phase) ++next_step_;
  on_phase(steps_[first].phase, now);
  std::vector<std::vector<Task>> tasks(context_.masters.size());
  planned_.assign(tasks.size(), {});
  for (const LockKind kind : kinds_) {
    for (std::size_t index = first; index < next_step_; ++index) {
      const Step& step = steps_[index];
      for (const auto [master, number] : step.who(context_, kind)) {
        const auto id = static_cast<std::uint32_t>(tasks.at(master).size());
        const ScratchFile file{kind, step.file, number, step.label, step.new_name_each_round ? 1U : 0U};
        tasks[master].push_back({id, file, step.ops, step.close_afterwards});
        planned_[master].push_back({master, id, &step, file});
      }
    }
  }
  return {std::move(tasks), steps_[first].pacing};
}

bool Experiment::record_early(MasterIndex master, const OpResult& result) {
  if (result.task >= planned_.at(master).size()) return false;
  const PlannedTask& task = planned_[master][result.task];
  if (result.anomaly) std::erase(kinds_, task.file.kind);
  on_result(task, result);
  return true;
}

bool Experiment::record(MasterIndex master, const PhaseReply& reply) {
  std::vector<bool> as_expected(planned_.at(master).size(), true);
  for (const OpResult& result : reply.results) {
    if (result.task >= as_expected.size()) return false;
    if (result.anomaly) as_expected[result.task] = false;
  }
  for (const OpResult& result : reply.results) record_early(master, result);
  for (std::size_t id = 0; id < as_expected.size(); ++id) on_task(planned_[master][id], as_expected[id]);
  on_reply(master, reply);
  return true;
}

}  // namespace mpid
