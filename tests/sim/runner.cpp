#include "sim/runner.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"

namespace mpid::sim {

void ModelRunner::tick() {
  const auto news = [this] { return stopping_ ? campaign::RunEvent{campaign::WindDown{}} : Tick{}; };
  hear_server();
  if (busy_) handle(news());
  while (!busy_ && !inputs_.empty()) {
    busy_ = true;
    core_.take(std::move(inputs_.front()));
    inputs_.pop_front();
    const auto& defects = job_.world.target.defects;
    const auto defect = defects.find(host_);
    defect_ = defect == defects.end() ? std::nullopt : std::optional(defect->second);
    handle(news());
  }
  if (!busy_ && std::exchange(closing_, false)) post_(RunnerClosed{});
}

void ModelRunner::hear_server() {
  while (busy_ && core_.replaying()) {
    std::optional<campaign::RunEvent> event = coverage_target_.take_event();
    if (!event) return;
    handle(std::move(*event));
  }
}

void ModelRunner::handle(campaign::RunEvent event) {
  std::optional<campaign::RunEvent> answer;
  for (campaign::RunAction& action : core_.handle(std::move(event), process_.read_clock())) {
    job_.world.require(!answer, "an action that has an answer is the last");
    answer = perform(action);
  }
  if (answer) handle(std::move(*answer));
}

std::optional<campaign::RunEvent> ModelRunner::perform(campaign::RunAction& action) {
  using namespace campaign;
  std::optional<RunEvent> answer;
  const auto kill = [&](KillTarget) {
    note("kills its target");
    process_.after(Seconds{0.001}, [this] {
      end_target({.kind = ProcessExit::Kind::kSignalled,
                  .code = SIGKILL,
                  .stopped = true,
                  .peak_memory = peak_memory_});
    });
    ++launches_;  // It no longer ends by itself.
  };
  const auto read = [&](ReadOutputs& request) {
    OutputsRead contents;
    for (const OutputEntry& entry : request.outputs.usable) contents.emplace_back(contents_.at(entry.path));
    answer = std::move(contents);
  };
  const auto finish = [&](RunResult& result) {
    busy_ = false;
    stopping_ |= !result;
    post_(result ? RankEvent{RunFinished{std::move(*result)}} : StopRequest::after(result.error()));
  };
  const Seconds now = job_.world.now();
  std::visit(
      Overloaded{kill, read, finish, [&](LaunchTarget& target) { launch(target), answer = Launched{}; },
                 [&](MeasureCpu) { answer = CpuUsed{now - computing_since_.value_or(now)}; },
                 [&](ListOutputs) { answer = OutputListing(entries_); },
                 [&](ResetSolver) { map_hides_an_output_ = false, map_ = {}; },
                 [&](ClearControlMap) { control_map_ = {}; },
                 [&](WriteSolverMap& map) { map_hides_an_output_ = false, map_ = {}, map_.add(map.bits); },
                 [&](ReadSolverMap) { answer = SolverMapRead{map_.all()}; },
                 [&](StartServer) { coverage_target_.start(); }, [&](StopServer) { coverage_target_.stop(); },
                 [&](PrepareReplay& replay) { coverage_target_.prepare(replay.input); },
                 [&](TellServer order) { coverage_target_.tell(order.word); },
                 [&](ReadTrace& request) { answer = coverage_target_.read_trace(std::move(request)); }},
      action);
  return answer;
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
  const bool writes =
      solves(number, action.solver) && (!defect_ || defect_ >= Target::Defect::kDiesAfterWriting);
  if (writes) {
    write_outputs(node);
    if (with_map) map_hides_an_output_ = !exit || node.finding == campaign::FindingKind::kSetAside;
  }
  const Seconds solve_time = writes && !node.outputs.empty() ? node.solve_time : Seconds{0};
  computing_since_ = !exit || solve_time > Seconds{0} ? std::optional(world.now()) : std::nullopt;
  peak_memory_ = exit ? exit->peak_memory : 0;
  ++launches_;
  if (!exit) return;
  const bool late = defect_ == Target::Defect::kEngineDiesLate && action.solver != Solver::kOff;
  process_.after(late ? Seconds{2} : solve_time + world.delay(job_.scenario.run_length, job_.scenario.pace),
                 [this, &node, solve_time, exit, launch = launches_] {
                   if (launch != launches_) return;
                   if (solve_time > Seconds{0}) write("slow", Target::input(node.outputs.back()).content);
                   end_target(*exit);
                 });
}

bool ModelRunner::solves(int number, campaign::Solver solver) {
  const auto branch =
      static_cast<std::uint32_t>(job_.world.target.nodes.at(number).solves_like.value_or(number));
  const campaign::Bits bits{{branch / 8, std::uint64_t{1} << branch % 8}};
  switch (solver) {
    case campaign::Solver::kWithMap: return !map_.add(bits).empty();
    case campaign::Solver::kWithControlMap: return !control_map_.add(bits).empty();
    default: return solver == campaign::Solver::kWithoutMap;
  }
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
  if (!node.outputs.empty()) write("0.hints", "no input");
  const std::size_t slow = node.solve_time > Seconds{0} ? 1 : 0;
  for (std::size_t index = 0; index + slow < node.outputs.size(); ++index)
    write(std::to_string(entries_.size()), Target::input(node.outputs[index]).content);
  if (node.finding == campaign::FindingKind::kSetAside) write("link", "no input", false);
}

// The listing is in another order than that of writing.
void ModelRunner::write(const std::string& path, const std::string& content, bool regular) {
  entries_.insert(entries_.begin(),
                  {path, regular, regular ? content.size() : 0, std::chrono::nanoseconds(entries_.size())});
  contents_[path] = content;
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
