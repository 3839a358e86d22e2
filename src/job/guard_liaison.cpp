#include "job/guard_liaison.hpp"

#include <utility>

#include "job/command_lease.hpp"

namespace mpid {
namespace {

/// How long guard has to say that a signal has gone to the whole job.
constexpr Seconds kWaitForGuard{1};

}  // namespace

GuardLiaison::GuardLiaison(const Settings& settings, const Topology& topology) : settings_(settings) {
  for (const MasterRole& master : topology.masters) {
    if (settings.has_wardens()) leases_[master.rank] = {master.host_name};
  }
}

void GuardLiaison::obey(GuardOrder order, Instant now, ProofActions& out) {
  if (news_.ending || stopping_) return;
  switch (order) {
    case GuardOrder::kHello:
      news_.listening = true;
      out.emplace_back(Record{news_});
      break;
    case GuardOrder::kRunning: news_.command_running = true; break;
    case GuardOrder::kAlive:
      guard_silent_at_ = now + silence_limit(settings_);
      if (!std::exchange(news_.needs_guard, true)) out.emplace_back(Record{news_});
      break;
    case GuardOrder::kSignalled:
      job_signalled_at_ = now;
      stop_at_ = kNever;
      break;
    case GuardOrder::kClose:
      stopping_ = news_.at_guards_order = true;
      out.emplace_back(StopRequest{StopReason::kSignal});
      break;
  }
}

// A batch system that cancels a job signals every process. The command may then take its time, as it would
// without guard, and the proof must go on meanwhile.
bool GuardLiaison::defers_signal(Instant now) {
  if (stopping_ || news_.ending || !news_.listening) return false;
  if (!job_signalled_at_ || now > *job_signalled_at_ + kCancellationSpread)
    stop_at_ = std::min(stop_at_, now + kWaitForGuard);
  return true;
}

void GuardLiaison::tick(Instant now, ProofActions& out) {
  if (now >= guard_silent_at_) {
    guard_silent_at_ = kNever;
    out.emplace_back(StopRequest::after(
        {.category = Category::kPeerSilent, .detail = "guard has fallen silent, and its host has no rank"}));
  } else if (now >= stop_at_) {
    stop_at_ = kNever;
    stopping_ = true;
    out.emplace_back(StopRequest{StopReason::kSignal});
  }
}

bool GuardLiaison::grant_lease(Rank master, Instant now) {
  const auto lease = leases_.find(master);
  if (news_.ending || lease == leases_.end()) return false;
  lease->second.killed_by = now + time_to_outlast_lease(settings_);
  return true;
}

void GuardLiaison::command_gone(Rank master, const CommandGone& gone) {
  leases_.erase(master);
  news_.signalled |= gone.signalled;
}

void GuardLiaison::announce_ending(ProofActions& out) {
  stop_at_ = guard_silent_at_ = kNever;
  if (!std::exchange(news_.ending, true)) out.emplace_back(Record{news_});
}

GuardNews GuardLiaison::last_news(bool closed, const RankTree& tree, Instant now) const {
  GuardNews news = news_;
  news.ended = true;
  news.closed = closed;
  for (const auto& [rank, lease] : leases_) {
    if (rank == kRoot || tree.children().at(rank).ack) {
      news.surviving_hosts.push_back(lease.host);
    } else {
      news.silent_hosts.push_back(lease.host);
      news.lease_left = std::max(news.lease_left, lease.killed_by - now);
    }
  }
  return news;
}

}  // namespace mpid
