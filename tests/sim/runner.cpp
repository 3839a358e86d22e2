#include "sim/runner.hpp"

#include <fmt/core.h>

#include "base/overloaded.hpp"

namespace mpid::sim {

void ModelRunner::tick() {
  const auto news = [this] { return stopping_ ? campaign::RunEvent{campaign::WindDown{}} : Tick{}; };
  if (run_) handle(news());
  while (!run_ && !inputs_.empty()) {
    run_.emplace(job_.scenario.settings.campaign, std::move(inputs_.front()));
    inputs_.pop_front();
    const auto& defects = job_.world.target.defects;
    const auto defect = defects.find(job_.scenario.host_of_rank.at(rank_));
    defect_ = defect == defects.end() ? std::nullopt : std::optional(defect->second);
    handle(news());
  }
  if (!run_ && std::exchange(closing_, false)) post_(RunnerClosed{});
}

void ModelRunner::handle(campaign::RunEvent event) {
  std::optional<campaign::RunEvent> answer;
  bool finished = false;
  const auto read = [&](const campaign::ReadOutputs& request) {
    campaign::OutputsRead contents;
    for (const campaign::OutputEntry& entry : request.outputs.usable)
      contents.emplace_back(contents_.at(entry.path));
    answer = std::move(contents);
  };
  const auto finish = [&](campaign::RunResult& result) {
    finished = true;
    stopping_ |= !result;
    post_(result ? RankEvent{RunFinished{std::move(*result)}} : StopRequest::after(result.error()));
  };
  for (campaign::RunAction& action : run_->handle(std::move(event), process_.read_clock())) {
    std::visit(
        Overloaded{
            [&](const campaign::LaunchTarget& target) { launch(target), answer = campaign::Launched{}; },
            [&](campaign::KillTarget) {
              note("kills its target");
              process_.after(Seconds{0.001}, [this] {
                end_target({.kind = ProcessExit::Kind::kSignalled, .code = SIGKILL, .stopped = true});
              });
              ++launches_;  // It no longer ends by itself.
            },
            [&](campaign::ListOutputs) { answer = campaign::OutputListing(entries_); }, read,
            [&](campaign::ResetSolver) { map_hides_an_output_ = false, in_map_.clear(); },
            [&](campaign::ClearControlMap) { in_control_map_.clear(); }, finish},
        action);
  }
  if (finished) run_.reset();
  if (answer) handle(std::move(*answer));
}

void ModelRunner::launch(const campaign::LaunchTarget& action) {
  using campaign::Solver;
  World& world = job_.world;
  const int number = std::stoi(std::string(action.input));
  const Target::Node& node = world.target.nodes.at(number);
  constexpr std::array kHow{"", " as a control", " without the solver's map", " without the solver"};
  note(fmt::format("runs input {}{}", action.input, kHow.at(static_cast<std::size_t>(action.solver))));
  const bool with_map = action.solver == Solver::kWithMap;
  world.require(!with_map || !map_hides_an_output_,
                "the solver's map is reset after an output is dropped or torn");
  job_.history.ranks.at(rank_).last_work_at = world.now();
  target_running_ = true;
  entries_.clear();
  contents_.clear();
  const std::optional<ProcessExit> exit = end_of(node, action.solver);
  const bool solves = with_map                                   ? in_map_.insert(number).second
                      : action.solver == Solver::kWithControlMap ? in_control_map_.insert(number).second
                                                                 : action.solver == Solver::kWithoutMap;
  if (solves && (!defect_ || defect_ >= Target::Defect::kDiesAfterWriting)) {
    write_outputs(node);
    if (with_map) map_hides_an_output_ = !exit || node.finding == campaign::FindingKind::kSetAside;
  }
  ++launches_;
  if (!exit) return;
  const bool late = defect_ == Target::Defect::kEngineDiesLate && action.solver != Solver::kOff;
  process_.after(late ? Seconds{2} : world.delay(job_.scenario.run_length, job_.scenario.pace),
                 [this, exit, launch = launches_] {
                   if (launch == launches_) end_target(*exit);
                 });
}

std::optional<ProcessExit> ModelRunner::end_of(const Target::Node& node, campaign::Solver solver) const {
  using enum campaign::FindingKind;
  using enum ProcessExit::Kind;
  using Defect = Target::Defect;
  if (defect_ == Defect::kSilent) return ProcessExit{kExited};
  if (defect_ == Defect::kMissingBehindWrapper)
    return ProcessExit{.kind = kExited, .code = 127, .error_tail = "wrapper: ./target: not found"};
  if (defect_ == Defect::kUnexecutable) return ProcessExit{kNotStarted, EACCES, "exec"};
  if (defect_ == Defect::kHangs) return std::nullopt;
  const bool symbolic = solver != campaign::Solver::kOff;
  if (defect_ >= Defect::kEngineDiesAfterWriting && !symbolic) return ProcessExit{kExited};
  if (defect_) return ProcessExit{kSignalled, SIGILL};

  if (node.finding == kHang || (node.finding == kSlowSolve && symbolic)) return std::nullopt;
  if (node.finding == kCramped)
    return ProcessExit{.kind = kExited,
                       .peak_memory = job_.scenario.settings.campaign.memory_limit.value() / 2};
  const bool dies = node.finding == kCrash || (node.finding == kEngineCrash && symbolic) ||
                    (node.finding == kNotRepeated && solver == campaign::Solver::kWithMap);
  return dies ? ProcessExit{kSignalled, SIGSEGV} : ProcessExit{kExited, 1};
}

// A target that is to be set aside leaves a link.
void ModelRunner::write_outputs(const Target::Node& node) {
  const auto write = [this](const std::string& path, const std::string& content, bool regular) {
    // The listing is in another order than that of writing.
    entries_.insert(entries_.begin(),
                    {path, regular, regular ? content.size() : 0, std::chrono::nanoseconds(entries_.size())});
    contents_[path] = content;
  };
  if (!node.outputs.empty()) write("0.hints", "no input", true);
  for (const int output : node.outputs)
    write(std::to_string(entries_.size()), Target::input(output).content, true);
  if (node.finding == campaign::FindingKind::kSetAside) write("link", "no input", false);
}

void ModelRunner::end_target(const ProcessExit& exit) {
  if (!target_running_ || job_.suffers(FaultKind::kUnkillableTarget, rank_)) return;
  target_running_ = false;
  ++launches_;
  job_.history.ranks.at(rank_).last_work_at = job_.world.now();
  if (exit.kind == ProcessExit::Kind::kSignalled)
    note(fmt::format("its target dies of signal {}", exit.code));
  handle(exit);
}

void ModelRunner::note(const std::string& what) {
  if (job_.world.traced) job_.world.note(fmt::format("rank {}", rank_), what);
}

}  // namespace mpid::sim
