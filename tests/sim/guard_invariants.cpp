#include <algorithm>

#include "sim/invariants.hpp"

namespace mpid::sim {
namespace {

class GuardAudit {
 public:
  GuardAudit(World& world, const Scenario& scenario, const JobHistory& history)
      : world_(world), scenario_(scenario), history_(history) {}

  void run() {
    world_.require(guard_.exit.has_value(), "guard does not hang");
    if (!guard_.exit) return;
    guard_ends_in_time();
    signals_arrive_once();
    if (scenario_.guarded->on_failure == OnFailure::kWarn) return only_observes();
    if (guard_.command_started_at) {
      for (const auto& [host, task] : guard_.tasks) task_runs_only_under_proof(host, task);
      status_is_earned();
    }
    status_is_right();
  }

 private:
  [[nodiscard]] Seconds lease() const { return std::max(Seconds{30}, scenario_.timeout()) + Seconds{10}; }
  [[nodiscard]] Seconds grace() const { return scenario_.settings.shutdown_grace; }
  [[nodiscard]] Seconds guard_stopped_for() const {
    const Fault* stop = scenario_.find(FaultKind::kGuardStopped);
    return stop != nullptr ? stop->length : Seconds{0};
  }
  [[nodiscard]] bool any_task_stopped() const {
    return std::ranges::any_of(guard_.tasks, [](const auto& task) { return !!task.second.stopped_at; });
  }

  /// When the daemon first made known that the command may not go on.
  [[nodiscard]] Seconds first_bad_news() const {
    Seconds at =
        std::min({history_.closing_began_at.value_or(kForever), history_.stop_began_at.value_or(kForever),
                  history_.verdict_at.value_or(kForever), history_.exit_code ? history_.ended_at : kForever});
    for (const GenerationHistory& generation : history_.generations) {
      if (!generation.record.passed) at = std::min(at, generation.ended_at);
    }
    return at;
  }

  /// When the daemon counts as silent at the latest. Before its first proof it also has the time that one may
  /// take.
  [[nodiscard]] Seconds silent_by() const {
    const Settings& settings = scenario_.settings;
    const Seconds last_sign = history_.signs_of_life.empty() ? Seconds{0} : history_.signs_of_life.back();
    if (history_.generations.empty())
      return last_sign + Seconds{65} + settings.local_probe_timeout + scenario_.timeout();
    const Seconds last_proof = history_.generations.back().ended_at;
    const Seconds lifetime = settings.interval * (1 + settings.jitter) + 2 * scenario_.timeout() + Seconds{5};
    return std::min(std::max(last_proof, last_sign) + Seconds{65},
                    history_.metrics.empty() ? kForever : last_proof + lifetime);
  }

  void guard_ends_in_time() {
    world_.require(history_.exit_code && history_.ended_at <= guard_.ended_at,
                   "guard does not exit before its daemon");
    world_.require(expected_.any_fault({FaultKind::kCut})
                       ? guard_.records_sent.starts_with(guard_.records_kept)
                       : guard_.records_kept == guard_.records_sent,
                   "guard keeps every record, and nothing else");
    const Seconds decided_at =
        guard_.command_started_at ? guard_.tasks.at(scenario_.launcher_host).ended_at.value_or(kForever)
        : expected_.any_fault({FaultKind::kCut}) ? silent_by()
                                                 : std::min(first_bad_news(), silent_by());
    world_.require(decided_at <= guard_.ended_at || !guard_.command_started_at,
                   "guard does not exit before its command");
    // The daemon may close, end by itself and then be told to. Only a host that is lost has its lease
    // awaited.
    const bool host_lost = history_.killed || expected_.any_fault({FaultKind::kFrozen, FaultKind::kCut});
    const Seconds limit = 2 * (expected_.time_to_close() + grace() + Seconds{5}) +
                          (scenario_.guarded->leaves_tasks ? grace() : Seconds{0}) +
                          (host_lost ? 2 * lease() + grace() : Seconds{0});
    world_.require(guard_.ended_at <= decided_at + limit + expected_.slack() + guard_stopped_for(),
                   "guard exits soon after its command has ended, or cannot start");
  }

  void signals_arrive_once() {
    // A suspension in mid-cancellation keeps the witnesses from reporting in time.
    const Fault* suspension = scenario_.find(FaultKind::kSuspended);
    const auto torn = [&](const Fault& fault) {
      return suspension != nullptr &&
             std::chrono::abs(suspension->at - fault.at) < fault.length + scenario_.suspension_skew;
    };
    const auto alone = std::ranges::count_if(scenario_.faults, [&](const Fault& fault) {
      return fault.kind == FaultKind::kGuardSignalled ||
             (fault.kind == FaultKind::kCancelled && (fault.at < guard_.command_started_at || torn(fault)));
    });
    world_.require(guard_.signals_relayed <= alone, "guard passes on no signal that the command has had");
    const Fault* signal = scenario_.find(FaultKind::kGuardSignalled);
    if (signal == nullptr || !guard_.command_started_at || signal->at <= *guard_.command_started_at) return;
    // Close to a signal to the whole job, it passes for a wrapper's copy of that. Signals wait out a
    // suspension.
    const auto running_time = [&](Seconds at) {
      return suspension == nullptr ? at
                                   : at - std::clamp(at - suspension->at, Seconds{0}, suspension->length);
    };
    const Fault* cancel = scenario_.find(FaultKind::kCancelled);
    const Seconds later = cancel == nullptr ? kForever : running_time(signal->at) - running_time(cancel->at);
    if (cancel != nullptr && later >= Seconds{-0.2} && later <= cancel->length + Seconds{0.4}) return;
    const Seconds due = signal->at + Seconds{0.2} + expected_.slack() + guard_stopped_for();
    world_.require(guard_.signals_relayed > 0 || guard_.tasks.at(scenario_.launcher_host).ended_at < due,
                   "guard passes on a signal that it alone has got");
  }

  void only_observes() {
    world_.require(guard_.command_started_at || expected_.signalled(), "an observed command always starts");
    world_.require(!any_task_stopped(), "an observed command is never stopped");
    world_.require(!guard_.command_started_at || guard_.exit->status == guard_.command_status,
                   "an observed command gives its status");
  }

  void task_runs_only_under_proof(std::uint32_t host, const TaskHistory& task) {
    const bool proved = !history_.generations.empty() && history_.generations[0].record.passed;
    world_.require(proved && *guard_.command_started_at >= history_.generations[0].ended_at,
                   "the command starts only after the proof");
    const Seconds ended_at = task.ended_at.value_or(kForever);
    const Seconds slack = expected_.slack() + Seconds{0.2};
    const std::string& reason = guard_.exit->reason;
    // Guard can start its command on a pass that is already out of date. Then it is guard that stops it, and
    // on other hosts the command's own launcher, of which there is no model.
    const bool started_late =
        *guard_.command_started_at + slack > std::min(first_bad_news(), history_.first_rank_lost_at);
    const bool here = host == scenario_.launcher_host;
    if (!proved || (started_late && !here)) return;
    world_.require(ended_at <= guard_.ended_at || reason.find("may still be running") != std::string::npos,
                   "no task runs once guard has exited, unless it says so");
    if (started_late) return;

    const bool has_rank = host < history_.topology.hosts;
    const Seconds leased_at = has_rank ? history_.last_lease_at.at(host) : kForever;
    world_.require(ended_at <= leased_at + lease() + grace() + slack, "no task runs past its lease");
    if (const Fault* stop = scenario_.find(FaultKind::kGuardStopped); stop != nullptr && !has_rank &&
                                                                      stop->at > *guard_.command_started_at &&
                                                                      stop->length > lease() + slack) {
      world_.require(ended_at <= stop->at + lease() + grace() + slack, "no task outlives guard's own lease");
    }

    const Seconds allowed_until = std::min(ended_at, task.stopped_at.value_or(kForever));
    if (here) {
      world_.require(allowed_until <= silent_by() + slack + guard_stopped_for(),
                     "the command is stopped once the daemon is silent");
    }
    if (expected_.any_fault({FaultKind::kFrozen, FaultKind::kCut})) return;
    const Seconds delay = slack + (has_rank ? Seconds{0} : guard_stopped_for());
    world_.require(allowed_until <= first_bad_news() + delay,
                   "the command is stopped once the proof has lapsed");
    for (const Fault& fault : scenario_.faults) {
      if (!expected_.condemns(fault, 1) || scenario_.settings.interval == Seconds{0}) continue;
      const Seconds since = std::max(fault.at, history_.generations[0].ended_at);
      world_.require(
          allowed_until <= since + (hangs_in_close(fault) ? 2 : 1) * expected_.time_to_notice() + delay,
          "the command is stopped after a lasting fault");
    }
  }

  void status_is_earned() {
    if (!guard_.exit->from_command) return;
    const bool failed =
        std::ranges::any_of(history_.verdicts,
                            [](const Verdict& verdict) { return verdict.exit_code != 0; }) ||
        std::ranges::any_of(history_.generations, [](const auto& each) { return !each.record.passed; });
    world_.require(!failed, "a failed proof is never hidden behind the command's status");
    const bool both_signalled =
        expected_.any_fault({FaultKind::kCancelled}) ||
        (expected_.any_fault({FaultKind::kGuardSignalled}) && expected_.any_fault({FaultKind::kSignalled}));
    world_.require(
        !guard_.tasks.at(scenario_.launcher_host).stopped_at || both_signalled,
        "a command that a warden has ended gives no status of its own, unless the job was cancelled");
    if (history_.topology.hosts == 1) return;
    for (const auto& [host, task] : guard_.tasks) {
      if (host >= history_.topology.hosts) continue;
      world_.require(task.ended_at <= history_.generations.back().began_at,
                     "a proof begins after the command has ended, before its status counts");
      for (const Fault& fault : scenario_.faults) {
        world_.require(fault.at > task.ended_at || !expected_.condemns(fault, 1) || hangs_in_close(fault),
                       "the command's status never follows a lasting fault");
      }
    }
  }

  void status_is_right() {
    const guard::GuardExit& exit = *guard_.exit;
    world_.require(exit.from_command ? exit.status == guard_.command_status
                                     : exit.status == (guard_.command_started_at ? 70 : 65),
                   "guard exits with the command's status, or else with that of the stage");
    const bool daemon_stops =
        scenario_.settings.max_generations || expected_.any_fault({FaultKind::kSignalled}) ||
        (expected_.any_fault({FaultKind::kCancelled}) && !scenario_.guarded->orders_arrive);
    if (!expected_.healthy() || daemon_stops) return;
    const bool cancelled_early =
        expected_.any_fault({FaultKind::kCancelled}) &&
        (guard_stopped_for() > Seconds{0} || expected_.any_fault({FaultKind::kCut, FaultKind::kSuspended}) ||
         scenario_.find(FaultKind::kCancelled)->at < guard_.command_started_at.value_or(kForever));
    if (cancelled_early) return;
    if (guard_.command_started_at)
      world_.require(!guard_.tasks.at(scenario_.launcher_host).stopped_at,
                     "a healthy job's command is not stopped");
    // Without its orders, the root cannot tell leftover tasks from a command that it has cut short.
    const bool in_doubt = !scenario_.guarded->orders_arrive && any_task_stopped();
    world_.require(exit.from_command || (expected_.signalled() && !guard_.command_started_at) || in_doubt ||
                       expected_.closing_ran_out_of_time(),
                   "a healthy job has its command's status");
  }

  World& world_;
  const Scenario& scenario_;
  const JobHistory& history_;
  const GuardHistory& guard_ = *history_.guard;
  Expectations expected_{scenario_, history_};
};

}  // namespace

void check_guard(World& world, const Scenario& scenario, const JobHistory& history) {
  GuardAudit(world, scenario, history).run();
}

}  // namespace mpid::sim
