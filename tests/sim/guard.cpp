#include "sim/guard.hpp"

#include <fmt/core.h>

#include "base/overloaded.hpp"

namespace mpid::sim {

using guard::Child;

GuardProcess::GuardProcess(Job& job)
    : Process(job.world, job.scenario),
      job_(job),
      history_(job.history.guard.emplace()),
      core_(scenario.settings, settings_, read_clock()) {
  deliver(world.now(), [] {});
}

// A launcher may label the lines, and a pipe may deliver them in pieces.
void GuardProcess::daemon_wrote(const std::string& line) {
  history_.records_sent += line;
  const std::string labelled = scenario.noisy_network ? "a line of the launcher's\n[0] " + line : line;
  const std::size_t cut = scenario.noisy_network ? world.dice.below(labelled.size()) : 0;
  if (cut > 0) through_pipe(guard::DaemonOutput{labelled.substr(0, cut)});
  through_pipe(guard::DaemonOutput{labelled.substr(cut)});
}

void GuardProcess::daemon_exited(int exit_code) {
  through_pipe(guard::DaemonExited{{.kind = ProcessExit::Kind::kExited, .code = exit_code}});
}

void GuardProcess::through_pipe(guard::Event event) {
  last_arrival_ = std::max(last_arrival_, world.now() + world.delay(scenario.message_delay, scenario.pace));
  deliver(last_arrival_, [this, event = std::move(event)] { handle(event); });
}

void GuardProcess::terminate(Seconds at) {
  deliver(at, [this] {
    world.note("guard", "gets TERM");
    handle(guard::SignalCaught{SIGTERM});
  });
}

Instant GuardProcess::tick() {
  handle(Tick{});
  return halted() ? kNever : core_.next_tick();
}

void GuardProcess::handle(guard::Event event) {
  const auto start_command = [&](guard::StartCommand) {
    world.require(!history_.command_started_at, "the command starts once");
    history_.command_started_at = world.now();
    after(scenario.guarded->length,
          [this] { end_command({.kind = ProcessExit::Kind::kExited, .code = scenario.guarded->status}); });
  };
  const auto exit = [&](const guard::GuardExit& last) {
    world.note("guard", "logs: " + last.last_message().text);
    history_.exit = last;
    history_.ended_at = world.now();
    halt();
  };
  for (guard::Action& action : core_.handle(std::move(event), read_clock())) {
    std::visit(
        Overloaded{start_command, exit, [&](guard::StopChild stop) { signal(stop.child, SIGTERM, true); },
                   [&](guard::SignalChild order) { signal(order.child, order.number, false); },
                   [&](const guard::AppendRecords& records) { history_.records_kept += records.lines; },
                   [&](const LogLine& line) { world.note("guard", "logs: " + line.text); }},
        action);
  }
}

// As a keeper does it: after a stop, KILL follows when the grace time is over.
void GuardProcess::signal(Child child, int number, bool as_stop) {
  const Seconds grace = scenario.settings.shutdown_grace;
  if (child == Child::kDaemon) {
    if (job_.history.exit_code) return;
    world.note("guard", "sends TERM to the launcher");
    job_.terminate();
    if (as_stop) after(grace + Seconds{5}, [this] { job_.kill(); });
    return;
  }
  world.note("guard", "sends TERM to the command");
  const auto end_by = [this, as_stop](Seconds delay, int code) {
    after(delay, [this, as_stop, code] {
      end_command({.kind = ProcessExit::Kind::kSignalled, .code = code, .stopped = as_stop});
    });
  };
  if (as_stop) history_.command_stopped_at = world.now();
  if (!scenario.guarded->ignores_term) end_by(world.delay(scenario.message_delay, scenario.pace), number);
  if (as_stop) end_by(grace, SIGKILL);
}

void GuardProcess::end_command(ProcessExit exit) {
  if (history_.command_ended_at) return;
  exit.stopped |= history_.command_stopped_at.has_value();
  history_.command_ended_at = world.now();
  history_.command_status = exit.kind == ProcessExit::Kind::kExited ? exit.code : 128 + exit.code;
  if (world.traced) world.note("command", guard::describe(exit));
  handle(guard::CommandExited{exit});
}

}  // namespace mpid::sim
