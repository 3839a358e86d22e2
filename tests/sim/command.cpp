#include "sim/command.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"

namespace mpid::sim {

GuardedTasks::GuardedTasks(World& its_world, const Scenario& its_scenario, GuardHistory& history,
                           std::function<void(ProcessExit)> on_exit)
    : Process(its_world, its_scenario), history_(history), on_exit_(std::move(on_exit)) {}

void GuardedTasks::start() {
  world.require(!history_.command_started_at, "the command starts once");
  history_.command_started_at = world.now();
  const GuardedCommand& command = *scenario.guarded;
  history_.tasks[scenario.launcher_host] = {};
  for (const std::uint32_t host : scenario.host_of_rank) history_.tasks[host] = {};
  for (const auto& entry : history_.tasks) {
    const std::uint32_t host = entry.first;
    const bool lingers = command.leaves_tasks && host != scenario.launcher_host;
    after(command.length + Seconds{lingers ? 1000 : 0}, [this, host] {
      end(host, {ProcessExit::Kind::kExited, scenario.guarded->status});
    });
  }
}

void GuardedTasks::signal(std::uint32_t host, int number) {
  if (!running_on(host) || number == SIGCONT || (number != SIGKILL && scenario.guarded->ignores_term)) return;
  // The worst that a command can do with its stop signal is to claim success.
  const bool claims_success = number != SIGKILL && scenario.guarded->exits_0_on_term;
  after(world.delay(scenario.message_delay, scenario.pace), [=, this] {
    end(host, claims_success ? ProcessExit{ProcessExit::Kind::kExited, 0}
                             : ProcessExit{ProcessExit::Kind::kSignalled, number});
  });
}

void GuardedTasks::note_stop(std::uint32_t host, int number) {
  if (number == SIGCONT) return;
  TaskHistory& task = history_.tasks.at(host);
  if (number != SIGKILL) world.require(!task.stopped_at, "a task gets its stop signal once");
  if (!task.stopped_at) task.stopped_at = world.now();
  world.note(fmt::format("warden {}", host), number == SIGKILL ? "sends KILL" : "sends TERM");
}

bool GuardedTasks::running_on(std::uint32_t host) const {
  return history_.tasks.contains(host) && !history_.tasks.at(host).ended_at;
}

bool GuardedTasks::over() const {
  return std::ranges::all_of(history_.tasks, [](const auto& task) { return !!task.second.ended_at; });
}

void GuardedTasks::end(std::uint32_t host, const ProcessExit& exit) {
  if (!running_on(host)) return;
  history_.tasks.at(host).ended_at = world.now();
  if (world.traced) world.note(fmt::format("task {}", host), guard::describe(exit));
  if (host != scenario.launcher_host) return;
  history_.command_status = exit.kind == ProcessExit::Kind::kExited ? exit.code : 128 + exit.code;
  on_exit_(exit);
}

WardenProcess::WardenProcess(GuardedTasks& tasks, std::uint32_t host, bool beside_guard,
                             std::function<void(CommandGone)> report)
    : Process(tasks.world, tasks.scenario),
      tasks_(tasks),
      host_(host),
      report_(std::move(report)),
      core_({SIGTERM, scenario.settings.shutdown_grace, beside_guard}) {}

void WardenProcess::send(const WardenOrder& order) {
  deliver(world.now(),
          [this, order] { std::visit([this](const auto& each) { this->handle(each); }, order); });
}

void WardenProcess::owner_gone() {
  deliver(world.now(), [this] { handle(guard::OwnerGone{}); });
}

Instant WardenProcess::tick() {
  handle(Tick{});
  return halted() ? kNever : core_.next_tick();
}

void WardenProcess::handle(const guard::Warden::Event& event) {
  const auto find = [this](guard::FindProcesses) {
    if (!first_on_host_) first_on_host_ = tasks_.claim(host_);
    guard::ProcessesFound found{{}, *first_on_host_};
    if (tasks_.running_on(host_)) found.processes.emplace_back();
    handle(found);
  };
  const auto signal = [this](const guard::SignalProcess& each) {
    tasks_.note_stop(host_, each.number);
    tasks_.signal(host_, each.number);
  };
  for (const guard::Warden::Action& action : core_.handle(event, read_clock().running))
    std::visit(Overloaded{find, signal, [this](const CommandGone& gone) { report_(gone); },
                          [this](guard::WardenExit) { halt(); }},
               action);
}

}  // namespace mpid::sim
