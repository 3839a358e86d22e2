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
            [&](campaign::ResetSolver) { map_hides_an_output_ = false; }, finish},
        action);
  }
  if (finished) run_.reset();
  if (answer) handle(std::move(*answer));
}

void ModelRunner::launch(const campaign::LaunchTarget& action) {
  World& world = job_.world;
  const Target::Node node =
      world.target.silent ? Target::Node{} : world.target.nodes.at(std::stoul(std::string(action.input)));
  note(fmt::format("runs input {}{}", action.input, action.symbolic ? "" : " without the solver"));
  world.require(!action.symbolic || !map_hides_an_output_,
                "the solver's map is reset after an output is dropped");
  job_.history.ranks.at(rank_).last_work_at = world.now();
  target_running_ = true;
  entries_.clear();
  contents_.clear();
  if (action.symbolic) write_outputs(node);
  if (node.end == campaign::RunEnd::kHang) return void(++launches_);

  const bool dies =
      node.end == campaign::RunEnd::kCrash || (node.end == campaign::RunEnd::kEngineCrash && action.symbolic);
  const ProcessExit exit{.kind = dies ? ProcessExit::Kind::kSignalled : ProcessExit::Kind::kExited,
                         .code = dies ? SIGSEGV : 1};
  process_.after(world.delay(job_.scenario.run_length, job_.scenario.pace),
                 [this, exit, launch = ++launches_] {
                   if (launch == launches_) end_target(exit);
                 });
}

// A target that will not exit by itself leaves a torn file last, and one that is to be set aside a link.
void ModelRunner::write_outputs(const Target::Node& node) {
  const auto write = [this](const std::string& path, const std::string& content, bool regular) {
    // The listing is in another order than that of writing.
    entries_.insert(entries_.begin(),
                    {path, regular, regular ? content.size() : 0, std::chrono::nanoseconds(entries_.size())});
    contents_[path] = content;
  };
  for (const int output : node.outputs)
    write(std::to_string(entries_.size()), Target::input(output).content, true);
  if (!node.outputs.empty()) write("0.hints", "no input", true);
  if (node.end != campaign::RunEnd::kExited) write("last", "torn", node.end != campaign::RunEnd::kSetAside);
  map_hides_an_output_ = node.end != campaign::RunEnd::kExited;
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
