#include "runtime/runner.hpp"

#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace mpid {
namespace {

/// How often the runner looks for a stop while it waits.
constexpr Seconds kStopCheckPeriod{0.02};

}  // namespace

Runner::Runner(const CampaignSettings& settings, Inbox& inbox) : settings_(settings), inbox_(inbox) {
  worker_.submit([this] {
    const Result<Done> opened = open();
    if (opened) return;
    Error error = opened.error();
    error.stage = Stage::kStartup;
    fail(std::move(error));
  });
}

Result<Done> Runner::open() {
  Io<Workspace> workspace = Workspace::create(campaign::input_name(settings_.extension));
  if (!workspace) return campaign::local_disk_error(workspace.error());
  workspace_ = std::move(*workspace);
  auto supervisor = Supervisor::start(Isolation::kIsolated, workspace_->path());
  if (!supervisor) {
    const int number = supervisor.error().number;
    return Error{.error_number = number, .detail = "cannot start a keeper process: " + errno_text(number)};
  }
  supervisor_ = std::move(*supervisor);
  return Done{};
}

void Runner::submit(campaign::Assign assign) {
  const std::scoped_lock lock(mutex_);
  enqueue(waiting_, std::move(assign));
  worker_.submit([this] {
    std::unique_lock taking(mutex_);
    campaign::Assign next = std::move(waiting_.front());
    waiting_.pop_front();
    taking.unlock();
    campaign::RunResult result = run(std::move(next));
    result ? inbox_.post(RunFinished{std::move(*result)}) : fail(result.error());
  });
}

void Runner::close() {
  stopping_ = true;
  worker_.submit([this] {
    supervisor_.reset();
    inbox_.post(RunnerClosed{});
  });
}

void Runner::fail(Error error) {
  stopping_ = true;
  inbox_.post(StopRequest::after(std::move(error)));
}

campaign::RunResult Runner::run(campaign::Assign assign) {
  using namespace campaign;
  Run core(settings_, std::move(assign));
  std::optional<RunEvent> answer = stopping_ ? RunEvent{WindDown{}} : Tick{};
  std::optional<RunResult> result;
  while (!result) {
    RunEvent event = answer ? *std::exchange(answer, std::nullopt) : wait(core.next_tick());
    for (RunAction& action : core.handle(std::move(event), read_clock())) {
      std::visit(Overloaded{
                     [&](const LaunchTarget& target) { answer = launch(target); },
                     [&](KillTarget) { supervisor_->stop(); },
                     [&](ListOutputs) { answer = workspace_->list_outputs(longest_listing(settings_)); },
                     [&](const ReadOutputs& read) {
                       Io<OutputsRead> contents = workspace_->read_outputs(read.outputs);
                       answer = contents ? RunEvent{std::move(*contents)} : contents.error();
                     },
                     [&](ResetSolver) { workspace_->reset_solver(); },
                     [&](ClearControlMap) { workspace_->clear_control_map(); },
                     [&](RunResult& last) { result = std::move(last); },
                 },
                 action);
    }
  }
  return std::move(*result);
}

campaign::RunEvent Runner::wait(Instant until) {
  const Seconds length = std::min(kStopCheckPeriod, until - read_clock().running);
  if (!target_running_) {
    std::this_thread::sleep_for(length);
  } else if (std::optional<ProcessExit> exit = supervisor_->wait(length)) {
    target_running_ = false;
    return std::move(*exit);
  }
  return stopping_ ? campaign::RunEvent{campaign::WindDown{}} : Tick{};
}

campaign::RunEvent Runner::launch(const campaign::LaunchTarget& action) {
  if (const Io<Done> prepared = workspace_->prepare(action.input); !prepared) return prepared.error();
  supervisor_->launch(
      campaign::target_launch(settings_, workspace_->run_paths(), environment_, action.solver));
  target_running_ = true;
  return campaign::Launched{};
}

}  // namespace mpid
