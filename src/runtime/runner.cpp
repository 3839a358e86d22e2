#include "runtime/runner.hpp"

#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace mpid {
namespace {

/// How often the runner looks for a stop while it waits.
constexpr Seconds kStopCheckPeriod{0.02};

/// A workspace, and the keeper that runs programs on it and at last removes it.
struct KeptFolder {
  Workspace workspace;
  std::unique_ptr<Supervisor> supervisor;
};

Result<KeptFolder> make_kept_folder(const CampaignSettings& settings) {
  Io<Workspace> workspace = Workspace::create(campaign::input_name(settings.extension));
  if (!workspace) return campaign::local_disk_error(workspace.error());
  auto supervisor = Supervisor::start(Isolation::kIsolated, workspace->path());
  if (!supervisor) {
    const int number = supervisor.error().number;
    return Error{.error_number = number, .detail = "cannot start a keeper process: " + errno_text(number)};
  }
  return KeptFolder{std::move(*workspace), std::move(*supervisor)};
}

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
  Result<KeptFolder> folder = make_kept_folder(settings_);
  if (!folder) return folder.error();
  workspace_ = std::move(folder->workspace);
  supervisor_ = std::move(folder->supervisor);
  if (!settings_.guided()) return Done{};
  folder = make_kept_folder(settings_);
  if (!folder) return folder.error();
  coverage_target_.emplace(settings_, std::move(folder->workspace), std::move(folder->supervisor));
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
    coverage_target_.reset();
    inbox_.post(RunnerClosed{});
  });
}

void Runner::fail(Error error) {
  stopping_ = true;
  inbox_.post(StopRequest::after(std::move(error)));
}

campaign::RunResult Runner::run(campaign::Assign assign) {
  using namespace campaign;
  core_.take(std::move(assign));
  std::optional<RunEvent> answer = stopping_ ? RunEvent{WindDown{}} : Tick{};
  while (true) {
    RunEvent event = answer ? *std::exchange(answer, std::nullopt) : wait(core_.next_tick());
    for (RunAction& action : core_.handle(std::move(event), read_clock())) {
      if (auto* result = std::get_if<RunResult>(&action)) return std::move(*result);
      if (!answer) answer = perform(action);
    }
  }
}

std::optional<campaign::RunEvent> Runner::perform(campaign::RunAction& action) {
  using namespace campaign;
  std::optional<RunEvent> answer;
  const auto check = [&](const Io<Done>& done) {
    if (!done) answer = done.error();
  };
  std::visit(Overloaded{
                 [&](LaunchTarget& target) { answer = launch(target); },
                 [&](KillTarget) { supervisor_->stop(); },
                 [&](MeasureCpu) { answer = CpuUsed{supervisor_->cpu_time()}; },
                 [&](ListOutputs) { answer = workspace_->list_outputs(longest_listing(settings_)); },
                 [&](ReadOutputs& read) {
                   Io<OutputsRead> contents = workspace_->read_outputs(read.outputs);
                   answer = contents ? RunEvent{std::move(*contents)} : contents.error();
                 },
                 [&](ResetSolver) { workspace_->reset_solver(); },
                 [&](ClearControlMap) { workspace_->clear_control_map(); },
                 [&](WriteSolverMap& map) { workspace_->write_solver_map(map.bits); },
                 [&](ReadSolverMap) { answer = SolverMapRead{workspace_->read_solver_map()}; },
                 [&](StartServer) { check(coverage_target_->start(environment_)); },
                 [&](StopServer) { coverage_target_->stop(); },
                 [&](PrepareReplay& replay) { check(coverage_target_->prepare(replay)); },
                 [&](TellServer order) { coverage_target_->tell(order.word); },
                 [&](ReadTrace& request) { answer = coverage_target_->read_trace(std::move(request)); },
                 [](RunResult&) { ensure(false, "a result is no call"); },
             },
             action);
  return answer;
}

campaign::RunEvent Runner::wait(Instant until) {
  const Seconds length = std::min(kStopCheckPeriod, until - read_clock().running);
  if (target_running_) {
    if (std::optional<ProcessExit> exit = supervisor_->wait(length)) {
      target_running_ = false;
      return std::move(*exit);
    }
  } else if (!core_.replaying()) {
    std::this_thread::sleep_for(length);
  } else if (auto event = stopping_ ? std::nullopt : coverage_target_->wait(length)) {
    return std::move(*event);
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
