#include "campaign/coordinator.hpp"

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"

namespace mpid::campaign {

void CampaignCoordinator::distribute(const Inventory& inventory, Actions& out) const {
  std::map<Rank, Inventory> parts;
  for (const Digest& hash : inventory.done) parts[config_.ownership.owner(hash)].done.push_back(hash);
  for (const Digest& hash : inventory.queued) parts[config_.ownership.owner(hash)].queued.push_back(hash);
  for (auto& [owner, part] : parts) out.emplace_back(Send{owner, std::move(part)});
}

void CampaignCoordinator::begin(const Recovered& recovered, Actions& out) {
  if (config_.settings.max_runs)
    runs_left_ = *config_.settings.max_runs - std::min(*config_.settings.max_runs, recovered.history.runs);
  resumed_ = recovered.history.runs > 0;
  if (recovered.target_known) confirm_target(out);
  for (const Rank master : config_.ownership.masters())
    out.emplace_back(Send{master, BeginCampaign{recovered.fence}});
}

void CampaignCoordinator::confirm_target(Actions& out) {
  target_confirmed_ = true;
  for (const Rank master : config_.ownership.masters()) out.emplace_back(Send{master, TargetConfirmed{}});
}

void CampaignCoordinator::grant(Rank to, const AskRuns& ask, Actions& out) {
  ensure(runs_left_.has_value(), "masters ask for runs only under a limit");
  const std::uint64_t count = std::min(ask.count, *runs_left_);
  *runs_left_ -= count;
  out.emplace_back(Send{to, GrantRuns{count}});
}

void CampaignCoordinator::receive(Rank from, const MasterStatus& status, Instant now, Actions& out) {
  if (status.target_confirmed && !target_confirmed_) {
    vote_.cancel(now);  // Masters will now journal the records that they held back.
    confirm_target(out);
  }
  if (over_) return;
  corpus_ += status.corpus - std::exchange(shard_sizes_[from], status.corpus);
  out_of_runs_ = out_of_runs_ || status.out_of_runs;
  if (no_output_reason_.empty()) no_output_reason_ = status.reason;

  if (config_.settings.max_corpus && corpus_ >= *config_.settings.max_corpus) {
    out.emplace_back(StopRequest{StopReason::kLimit});
    over_ = true;
  } else if (vote_.receive(from, status, idle_time(), now, out)) {
    out.push_back(stop_request());
    over_ = true;
  }
}

void CampaignCoordinator::advance(Instant now, Actions& out) {
  if (!over_) vote_.propose(idle_time(), now, out);
}

/// How long to wait for new seeds: not at all if no runs are left, or if the target may be wrong.
Seconds CampaignCoordinator::idle_time() const {
  const bool trusted = target_confirmed_ || (resumed_ && no_output_reason_.empty());
  return trusted && runs_left_ != 0U ? config_.settings.max_idle : Seconds{};
}

StopRequest CampaignCoordinator::stop_request() const {
  if (!target_confirmed_ && !no_output_reason_.empty()) {
    const char* what = resumed_ ? "the changed target yielded no output: " : "no seed yielded any output: ";
    return StopRequest::after({.category = Category::kTarget, .detail = what + no_output_reason_});
  }
  if (out_of_runs_) return StopRequest{StopReason::kLimit};
  if (corpus_ == 0) {
    return StopRequest::after(
        {.stage = Stage::kStartup,
         .category = Category::kUsage,
         .detail = "no seeds: the folder given with -i has no readable file within the size limit"});
  }
  return StopRequest{runs_left_ == 0U ? StopReason::kLimit : StopReason::kIdle};
}

}  // namespace mpid::campaign
