#include "sim/guard.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "sim/rank.hpp"

namespace mpid::sim {

GuardProcess::GuardProcess(Job& job)
    : Process(job.world, job.scenario),
      job_(job),
      history_(job.history.guard.emplace()),
      settings_{.command = {"./application"},
                .launcher = {"mpiexec"},
                .on_failure = scenario.guarded->on_failure,
                .host = {fmt::format("host{}", scenario.launcher_host), "boot"}},
      core_(scenario.settings, settings_, read_clock()),
      tasks_(world, scenario, history_,
             [this](const ProcessExit& exit) {
               receive(world.now(), guard::CommandExited{exit});
               if (!scenario.guarded->leaves_tasks) receive(world.now(), guard::OrphansExited{});
             }),
      warden_(tasks_, scenario.launcher_host, true,
              [this](CommandGone gone) { receive(world.now(), gone); }) {
  if (const Fault* stop = scenario.find(FaultKind::kGuardStopped)) pause(stop->at, stop->at + stop->length);
  deliver(world.now(), [] {});
}

// A launcher may label the lines, and a pipe may deliver them in pieces.
void GuardProcess::daemon_wrote(const std::string& line) {
  const Seconds arrival = job_.arrival(scenario.host_of_rank.front(), scenario.launcher_host);
  if (arrival == kForever || job_.history.exit_code) return;
  last_arrival_ = std::max(last_arrival_, arrival);
  if (line.starts_with('{')) history_.records_sent += line;
  const std::string labelled = scenario.noisy_network ? "a line of the launcher's\n[0] " + line : line;
  const std::size_t cut = scenario.noisy_network ? world.dice.below(labelled.size()) : 0;
  if (cut > 0) through_pipe(guard::DaemonOutput{labelled.substr(0, cut)});
  through_pipe(guard::DaemonOutput{labelled.substr(cut)});
}

void GuardProcess::daemon_exited(int exit_code) {
  through_pipe(guard::DaemonExited{{.kind = ProcessExit::Kind::kExited, .code = exit_code}});
}

void GuardProcess::through_pipe(guard::Event event) {
  last_arrival_ = std::max(last_arrival_, world.now());
  receive(last_arrival_, std::move(event));
}

void GuardProcess::receive(Seconds at, guard::Event event) {
  deliver(at, [this, event = std::move(event)] { handle(event); });
}

void GuardProcess::terminate(Seconds at) {
  deliver(at, [this] {
    world.note("guard", "gets TERM");
    handle(guard::SignalCaught{SIGTERM});
  });
}

void GuardProcess::cancel(Seconds spread) {
  const Seconds here = world.now() + world.dice.up_to(spread * 3 / 4);
  const auto soon = [&] { return here + world.dice.up_to(spread / 4); };
  terminate(soon());
  for (const guard::Reach reach : {guard::Reach::kGroup, guard::Reach::kJob})
    receive(soon(), guard::SignalCaught{SIGTERM, reach});
  for (const auto& task : history_.tasks)
    tasks_.deliver(soon(), [this, host = task.first] { tasks_.signal(host, SIGTERM); });
}

Instant GuardProcess::tick() {
  handle(Tick{});
  return halted() ? kNever : core_.next_tick();
}

void GuardProcess::handle(guard::Event event) {
  const auto exit = [&](const guard::GuardExit& last) {
    world.note("guard", "logs: " + last.last_message().text);
    history_.exit = last;
    history_.ended_at = world.now();
    halt();
    warden_.owner_gone();
  };
  const auto relay = [&](guard::SignalCommand signal) {
    if (signal.only_outside_group) return;
    world.note("guard", "passes TERM on to the command");
    ++history_.signals_relayed;
    tasks_.signal(scenario.launcher_host, signal.number);
  };
  const auto tell = [&](GuardOrder order) {
    if (order == GuardOrder::kClose) world.note("guard", "tells the root to close");
    if (!scenario.guarded->orders_arrive) return;
    last_order_arrival_ =
        std::max(last_order_arrival_, job_.arrival(scenario.launcher_host, scenario.host_of_rank.front()));
    RankProcess& root = job_.rank(kRoot);
    if (last_order_arrival_ != kForever)
      root.deliver(last_order_arrival_, [&root, order] { root.handle(order); });
  };
  for (guard::Action& action : core_.handle(std::move(event), read_clock())) {
    std::visit(
        Overloaded{exit, relay, tell, [&](guard::StartCommand) { tasks_.start(); },
                   [](guard::SuspendGuard) { ensure(false, "no scenario has a terminal"); },
                   [&](const WardenOrder& order) { warden_.send(order); },
                   [&](guard::TerminateDaemon) { terminate_daemon(); },
                   [&](const guard::AppendRecords& records) { history_.records_kept += records.lines; },
                   [&](const LogLine& line) { world.note("guard", "logs: " + line.text); }},
        action);
  }
}

// As the keeper does it, which runs even while guard is stopped.
void GuardProcess::terminate_daemon() {
  if (job_.history.exit_code) return;
  world.note("guard", "sends TERM to the launcher");
  job_.terminate();
  tasks_.after(guard::daemon_grace(scenario.settings), [this] { job_.kill(); });
}

}  // namespace mpid::sim
