#include "guard/warden.hpp"

#include <utility>

#include "base/overloaded.hpp"

namespace mpid::guard {
namespace {

constexpr Seconds kFirstPause{0.005};
constexpr Seconds kLongestPause{0.2};
/// One look can miss a process that is in the middle of a fork or an exec.
constexpr int kEmptyLooksNeeded = 2;
/// KILL to srun leaves its tasks running. TERM makes it kill them, so it gets that first.
constexpr Seconds kTimeForSrun{2};
/// A process that is stuck in the kernel may never go, and has its KILL waiting.
constexpr Seconds kLongestWaitAfterKill{10};

}  // namespace

std::vector<Warden::Action> Warden::handle(const Event& event, Instant now) {
  std::vector<Action> out;
  std::visit(Overloaded{
                 [&](Tick) {
                   if (!ending() && now >= next_tick()) {
                     report_.lapsed = true;
                     begin_ending(now);
                   }
                   if (now < look_at_) return;
                   look_at_ = kNever;
                   out.emplace_back(FindProcesses{});
                 },
                 [&](const ExtendLease& lease) {
                   lease_ends_at_ = std::max(lease_ends_at_, std::optional(now + lease.length));
                 },
                 [&](EndCommand) { begin_ending(now); },
                 [&](ReleaseCommand) { released_ = true; },
                 [&](OwnerGone) {
                   if (released_) return void(out.emplace_back(WardenExit{}));
                   owner_gone_ = true;
                   begin_ending(now);
                   look_at_ = now;
                 },
                 [&](const ProcessesFound& found) {
                   signal(found, now, out);
                   judge(found, now, out);
                 },
             },
             event);
  return out;
}

void Warden::begin_ending(Instant now) {
  if (ending()) return;
  kill_at_ = now + setup_.grace;
  look_at_ = now;
}

// Only the heads get the stop signal, since a program may want to stop its children in its own way. Those
// that it leaves behind become heads, and get theirs then.
void Warden::signal(const ProcessesFound& found, Instant now, std::vector<Action>& out) {
  for (const auto& [id, part] : found.processes) {
    if (part == Part::kUnread) continue;
    const auto send = [&, process = id](int number) {
      out.emplace_back(SignalProcess{process, number});
      report_.signalled = true;
    };
    if (now >= kill_at_ + (part == Part::kSrun ? kTimeForSrun : Seconds{0})) {
      send(SIGKILL);
    } else if ((part == Part::kHead ? found.first_on_host : part == Part::kSrun && now >= kill_at_) &&
               told_.insert(id).second) {
      send(part == Part::kSrun ? SIGTERM : setup_.stop_signal);
      send(SIGCONT);
    }
  }
}

// It goes on looking after its report, in case a launcher on another host starts one more task.
void Warden::judge(const ProcessesFound& found, Instant now, std::vector<Action>& out) {
  const bool busy = std::ranges::any_of(found.processes, [&](const CommandProcess& process) {
    return setup_.beside_guard || owner_gone_ || process.part <= Part::kUnread;
  });
  empty_looks_ = busy ? 0 : std::min(empty_looks_ + 1, kEmptyLooksNeeded);
  const bool gone = empty_looks_ == kEmptyLooksNeeded;
  if (gone && !std::exchange(reported_, true)) out.emplace_back(report_);
  // An unread one has no KILL waiting, and would go on when its mount is back.
  const bool all_killed = now >= kill_at_ + kLongestWaitAfterKill &&
                          std::ranges::count(found.processes, Part::kUnread, &CommandProcess::part) == 0;
  if (owner_gone_ && (gone || all_killed)) return void(out.emplace_back(WardenExit{}));
  pause_ = gone ? kLongestPause : busy ? std::clamp(2 * pause_, kFirstPause, kLongestPause) : kFirstPause;
  look_at_ = now < kill_at_ ? std::min(now + pause_, kill_at_) : now + pause_;
}

}  // namespace mpid::guard
