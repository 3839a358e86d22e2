#include "guard/core.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "job/command_lease.hpp"
#include "job/guard_liaison.hpp"

namespace mpid::guard {
namespace {

/// What a process tree may take to vanish after SIGKILL. One that is stuck in the kernel never does.
constexpr Seconds kKillAllowance{10};
/// After that, a root that has never answered is taken not to get guard's orders.
constexpr Seconds kWaitForAnswer{2};

bool stops_a_rank(int number) { return number == SIGTERM || number == SIGINT || number == SIGHUP; }

}  // namespace

GuardCore::GuardCore(const Settings& settings, const GuardSettings& guard, Now now)
    : settings_(settings), guard_(guard), daemon_(settings, guard, now.running) {}

Actions GuardCore::handle(Event event, Now now) {
  Actions out;
  std::visit(Overloaded{
                 [&](Tick) { advance(now.running, out); },
                 [&](const DaemonOutput& output) {
                   std::string lines = daemon_.read(output.bytes, now.running);
                   if (!lines.empty()) out.emplace_back(AppendRecords{std::move(lines)});
                 },
                 [&](DaemonExited& daemon) { daemon_.exit = std::move(daemon.exit); },
                 [&](CommandExited& command) {
                   ensure(course_.started && !course_.exit, "the command exits once, after it has started");
                   course_.exit = std::move(command.exit);
                 },
                 [&](OrphansExited) { orphans_exited_ = true; },
                 [&](const CommandGone& gone) {
                   course_.gone_here = true;
                   course_.signalled_here = gone.signalled;
                   if (!gone.lapsed) return;
                   course_.lapse = "guard did not run for too long, and its host has no rank";
                   course_.ended = gone.signalled;
                 },
                 [&](SignalCaught signal) {
                   if (signal.reach == Reach::kGuard) note_signal(signal.number, now.running);
                   if (course_.started || stops_a_job(signal.number)) relay_.caught(signal, now.running);
                 },
             },
             event);
  return out;
}

Instant GuardCore::next_tick() const {
  const Instant next =
      state_ == State::kAwaitingLeases ? leases_over_at_
      : state_ == State::kEnding
          ? std::min({command_deadline_, daemon_deadline_, terminate_daemon_at()})
          : std::min({keepalive_at_, orphans_deadline_, course_.lapse ? kNever : daemon_.silent_at()});
  return std::min(next, relay_.next_tick());
}

// While the command runs, a signal is its business, and the proof goes on.
void GuardCore::note_signal(int number, Instant now) {
  if (number == SIGTERM) {
    terminated_at_ = now;
    course_.cancelled |= state_ == State::kEnding && now <= ending_since_ + kCancellationSpread;
  }
  if ((state_ == State::kCommandRunning && !course_.exit) || guard_.inherited_signals.ignores(number)) return;
  asked_to_stop_ |= stops_a_rank(number) || number == SIGQUIT;
}

void GuardCore::relay_signals(Instant now, Actions& out) {
  for (const auto [number, reach] : relay_.take_due(now)) {
    if (course_.started && !course_.exit && reach != Reach::kJob)
      out.emplace_back(SignalCommand{number, reach == Reach::kGroup});
    // Slurm may know the processes of a batch script only as a group.
    const bool whole_job =
        reach == Reach::kJob ? stops_a_rank(number) : reach == Reach::kGroup && number == SIGTERM;
    if (whole_job && state_ == State::kCommandRunning && !daemon_.ending())
      out.emplace_back(GuardOrder::kSignalled);
    if (stops_a_job(number)) out.emplace_back(SuspendGuard{number});
  }
}

// One Tick may take guard through several states, which come in the order of this function.
void GuardCore::advance(Instant now, Actions& out) {
  if (state_ == State::kNew) {
    state_ = State::kAwaitingProof;
    out.emplace_back(GuardOrder::kHello);
  }
  relay_signals(now, out);
  if (state_ <= State::kCommandRunning) watch_proof(now, out);
  if (state_ == State::kEnding) await_ends(now, out);
  if (state_ != State::kAwaitingLeases || (now < leases_over_at_ && !asked_to_stop_)) return;
  course_.leases_over = now >= leases_over_at_;
  if (course_.exit && !course_.lapse && (course_.signalled_here || daemon_.news().signalled)) {
    out.emplace_back(LogLine{LogLevel::kWarn,
                             guard_.command.front() + " has left processes behind that had to be stopped"});
  }
  out.emplace_back(outcome(course_, daemon_, guard_));
}

void GuardCore::watch_proof(Instant now, Actions& out) {
  const bool lapsed_before = course_.lapse.has_value();
  if (!lapsed_before) course_.lapse = daemon_.lapse(now);
  const bool enforcing = guard_.on_failure == OnFailure::kStop;

  if (state_ == State::kAwaitingProof) {
    if (asked_to_stop_) course_.lapse = "stopped by a signal";
    if (asked_to_stop_ || daemon_.misused() || (course_.lapse && enforcing)) return begin_ending(now, out);
    if (!course_.lapse && !daemon_.proved()) return;
    start_command(now, out);
  }
  if (course_.lapse && !course_.exit && !lapsed_before) {
    out.emplace_back(
        LogLine{LogLevel::kWarn, fmt::format(fmt::runtime(enforcing ? "{}: ending {}"
                                                                    : "{}: {} runs unproved, under "
                                                                      "--on-failure warn"),
                                             *course_.lapse, guard_.command.front())});
  }
  if ((course_.lapse && enforcing) || (course_.exit && !(enforcing && awaits_orphans(now))))
    return begin_ending(now, out);
  if (now < keepalive_at_) return;
  keepalive_at_ = now + kLeaseRequestPeriod;
  out.emplace_back(GuardOrder::kAlive);
  out.emplace_back(ExtendLease{command_lease_length(settings_)});
}

// Without a rank on this host, nothing but guard could end the command here, and the root would not notice
// that this host is cut off. So the command's right to run then also rests on guard's own signs of life.
void GuardCore::start_command(Instant now, Actions& out) {
  state_ = State::kCommandRunning;
  course_.started = true;
  if (!course_.lapse && !daemon_.covers_this_host()) {
    if (guard_.on_failure == OnFailure::kStop) keepalive_at_ = now;
    out.emplace_back(LogLine{
        LogLevel::kWarn,
        fmt::format(
            "UNVERIFIED on this host, {}: the daemon has no rank here, so the locks that {} takes here "
            "are not proved",
            guard_.host.name, guard_.command.front())});
  }
  out.emplace_back(LogLine{LogLevel::kInfo, "starting " + guard_.command.front()});
  out.emplace_back(StartCommand{});
  out.emplace_back(GuardOrder::kRunning);
}

// They may still be writing the command's output, as after `exec > >(gzip >log.gz)`.
bool GuardCore::awaits_orphans(Instant now) {
  course_.cancelled |= just_terminated(now);
  orphans_deadline_ = std::min(orphans_deadline_, now + settings_.shutdown_grace);
  return !orphans_exited_ && !asked_to_stop_ && now < orphans_deadline_;
}

bool GuardCore::just_terminated(Instant now) const {
  return terminated_at_ && now <= *terminated_at_ + kCancellationSpread;
}

void GuardCore::begin_ending(Instant now, Actions& out) {
  state_ = State::kEnding;
  ending_since_ = now;
  daemon_silent_ = now >= daemon_.silent_at();
  course_.ended |= course_.started && !course_.exit;
  course_.cancelled |= just_terminated(now);
  course_.daemon_ending = daemon_.ending();
  if (course_.started && guard_.on_failure == OnFailure::kWarn &&
      course_.exit.value().kind != ProcessExit::Kind::kLost) {
    out.emplace_back(ReleaseCommand{});
  } else if (course_.started) {
    command_deadline_ = now + settings_.shutdown_grace + kKillAllowance;
    out.emplace_back(EndCommand{});
  }
  if (!daemon_.ending()) out.emplace_back(GuardOrder::kClose);
}

// A daemon that can end by itself is left to: TERM makes srun kill it before it has its verdict out.
Instant GuardCore::terminate_daemon_at() const {
  if (daemon_.exit || daemon_deadline_ != kNever) return kNever;
  if (daemon_silent_ || !(daemon_.news().listening || daemon_.ending()))
    return ending_since_ + kWaitForAnswer;
  return ending_since_ + daemon_grace(settings_);
}

void GuardCore::await_ends(Instant now, Actions& out) {
  if (now >= terminate_daemon_at()) {
    course_.closed_by_signal = !daemon_.ending();
    daemon_deadline_ = now + daemon_grace(settings_) + kKillAllowance;
    out.emplace_back(TerminateDaemon{});
  }
  if ((course_.exit && course_.gone_here) || now >= command_deadline_) command_deadline_ = kNever;
  if (daemon_.exit) daemon_deadline_ = kNever;
  if (command_deadline_ != kNever && now >= daemon_deadline_) daemon_deadline_ = command_deadline_;
  if (command_deadline_ != kNever || !(daemon_.exit || now >= daemon_deadline_)) return;

  state_ = State::kAwaitingLeases;
  const std::optional<Seconds> wait = time_for_leases();
  leases_over_at_ = wait ? now + *wait : kNever;
  // A cancelled job has no time to wait.
  asked_to_stop_ |= course_.cancelled || !wait;
  if (!asked_to_stop_ && wait > Seconds{0}) {
    out.emplace_back(
        LogLine{LogLevel::kWarn,
                fmt::format("not every host has confirmed the end of {}: waiting {:.0f} s for its lease "
                            "to run out",
                            guard_.command.front(), wait.value_or(Seconds{}).count())});
  }
}

std::optional<Seconds> GuardCore::time_for_leases() const {
  if (!course_.started || guard_.on_failure == OnFailure::kWarn || daemon_.only_on_this_host())
    return Seconds{0};
  if (daemon_.news().ended) return daemon_.news().lease_left;
  if (daemon_.covers_this_host()) return time_to_outlast_lease(settings_);
  // A root that is cut off from guard goes on granting leases until it misses guard's signs of life.
  if (!daemon_.news().needs_guard) return std::nullopt;
  return silence_limit(settings_) + time_to_outlast_lease(settings_);
}

}  // namespace mpid::guard
