#include "campaign/coordinator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"
#include "base/text.hpp"

namespace mpid::campaign {
namespace {

constexpr Seconds kRecoveryReportPeriod{2};
constexpr std::size_t kMostCandidates = 32;

}  // namespace

CampaignCoordinator::CampaignCoordinator(const MasterConfig& config)
    : config_(config), vote_(config.ownership.masters()) {
  for (const Rank master : config.ownership.masters()) offering_.insert(master);
  for (const Rank master : config.ownership.masters(1)) fit_.insert(master);
  masters_with_workers_ = fit_.size();
}

void CampaignCoordinator::distribute(const Inventory& inventory, Instant now, Actions& out) {
  std::map<Rank, Inventory> parts;
  for (const Digest& hash : inventory.done) parts[config_.ownership.owner(hash)].done.push_back(hash);
  for (const Queued& each : inventory.queued)
    parts[config_.ownership.owner(each.input)].queued.push_back(each);
  for (auto& [owner, part] : parts) out.emplace_back(Send{owner, std::move(part)});
  queued_ += inventory.queued.size() - std::ranges::count(inventory.queued, kNoPass, &Queued::pass);
  listed_ += inventory.done.size() + inventory.queued.size();
  report({"inputs listed", listed_}, now, out);
}

void CampaignCoordinator::report(const Recovering& progress, Instant now, Actions& out) {
  if (next_report_at_ && now < *next_report_at_) return;
  // A quick recovery says nothing until it is over.
  if (std::exchange(next_report_at_, now + kRecoveryReportPeriod))
    out.emplace_back(LogLine{LogLevel::kInfo, fmt::format("resuming: {} {}", progress.count, progress.what)});
}

void CampaignCoordinator::begin(const Recovered& recovered, Actions& out) {
  if (config_.settings.max_runs)
    runs_left_ = *config_.settings.max_runs - std::min(*config_.settings.max_runs, recovered.history.runs);
  resumed_ = recovered.history.runs > 0;
  writes_on_ = recovered.writes_on;
  if (listed_ > 0) {
    const std::string again =
        recovered.again == 0 ? ""
                             : fmt::format(", {} of them again because a limit is wider", recovered.again);
    out.emplace_back(
        LogLine{LogLevel::kInfo, fmt::format("resumed: corpus {}, {} queued{}", listed_, queued_, again)});
  }
  if (!recovered.controls.empty())
    tell_all(Controls{Controls::Kind::kProven, recovered.controls, recovered.engine_signals}, out);
  tell_all(BeginCampaign{recovered.fence}, out);
}

void CampaignCoordinator::tell_all(const Message& message, Actions& out) const {
  for (const Rank master : config_.ownership.masters()) out.emplace_back(Send{master, message});
}

void CampaignCoordinator::grant(Rank to, const AskRuns& ask, Actions& out) {
  ensure(runs_left_.has_value(), "masters ask for runs only under a limit");
  const std::uint64_t count = std::min(ask.count, *runs_left_);
  *runs_left_ -= count;
  out.emplace_back(Send{to, GrantRuns{count}});
}

std::optional<Rank> CampaignCoordinator::successor_of(Rank unfit) {
  fit_.erase(unfit);
  if (fit_.empty()) return std::nullopt;
  const auto next = fit_.upper_bound(last_successor_);
  return last_successor_ = next == fit_.end() ? *fit_.begin() : *next;
}

void CampaignCoordinator::learn(Rank from, const TargetHealth& health, Actions& out) {
  if (health.works_on && !std::exchange(works_, true))
    tell_all(Controls{Controls::Kind::kProven, {*health.works_on}, health.engine_signals}, out);
  if (health.writes_on) writes_on_ = health.writes_on;
  unproven_.erase(from);
  if (!health.unproven.empty()) unproven_[from] = health;
  if (!health.unfit) return;
  fit_.erase(from);
  unfit_.insert(from);
  if (!first_fault_) first_fault_ = health.unfit;
}

void CampaignCoordinator::receive(Rank from, const MasterStatus& status, Instant now, Actions& out) {
  if (status.target.works_on && !works_) vote_.cancel(now);  // Masters will now test the runs that they hold.
  learn(from, status.target, out);
  if (over_) return;
  corpus_ += status.corpus - std::exchange(shard_sizes_[from], status.corpus);
  out_of_runs_ = out_of_runs_ || status.out_of_runs;

  if (unfit_.size() == masters_with_workers_) return stop(StopRequest::after(first_fault_.value()), out);
  if (config_.settings.max_corpus && corpus_ >= *config_.settings.max_corpus)
    return stop({StopReason::kLimit}, out);
  if (!vote_.receive(from, status, idle_time(), now, out)) return;
  if (!unproven_.empty() && look_for_a_control(out)) return vote_.cancel(now);
  stop(stop_request(), out);
}

// The inputs on which the target would work may all have gone to a host where it is broken. If it does no
// better anywhere, it may be a target that crashes or hangs on every input that it has had.
bool CampaignCoordinator::look_for_a_control(Actions& out) {
  if (!std::exchange(candidates_tried_, true)) {
    const std::size_t before = out.size();
    for (const Rank master : fit_) {
      Controls candidates{Controls::Kind::kCandidate};
      for (auto held = unproven_.begin();
           held != unproven_.end() && candidates.inputs.size() < kMostCandidates; ++held) {
        if (held->first != master)
          std::ranges::copy(held->second.unproven, std::back_inserter(candidates.inputs));
      }
      if (!candidates.inputs.empty()) out.emplace_back(Send{master, std::move(candidates)});
    }
    if (out.size() > before) return true;
  }
  if (!writes_on_ || std::exchange(lenient_, true)) return false;
  tell_all(Controls{Controls::Kind::kLenient, {*writes_on_}}, out);
  return true;
}

void CampaignCoordinator::stop(StopRequest request, Actions& out) {
  over_ = true;
  out.emplace_back(std::move(request));
}

void CampaignCoordinator::offers_over(Rank from, Actions& out) {
  if (offering_.erase(from) > 0 && offering_.empty()) tell_all(AllOffersOver{}, out);
}

void CampaignCoordinator::advance(Instant now, Actions& out) {
  if (!over_) vote_.propose(idle_time(), now, out);
}

/// How long to wait for new seeds: not at all if there were none, no runs are left, or the target may be
/// wrong. AFL++ may still be starting, so its first test cases are worth waiting for.
Seconds CampaignCoordinator::idle_time() const {
  const bool expects_seeds = corpus_ > 0 || !config_.settings.afl_sync.empty();
  return expects_seeds && runs_left_ != 0U && unproven_.empty() ? config_.settings.max_idle : Seconds{};
}

StopRequest CampaignCoordinator::stop_request() const {
  if (!unproven_.empty()) {
    const auto& [master, health] = *unproven_.begin();
    const char* what = resumed_ ? "the changed target yielded no output: " : "no seed yielded any output: ";
    const char* limit = runs_left_ == 0U ? "--max-runs may be too low to get past dead ends, or else " : "";
    return StopRequest::after({.category = Category::kTarget,
                               .rank = master,
                               .detail = one_line(fmt::format("{}{}{}", what, limit, health.reason))});
  }
  if (out_of_runs_) return StopRequest{StopReason::kLimit};
  if (corpus_ == 0) {
    return StopRequest::after(
        {.stage = Stage::kStartup,
         .category = Category::kUsage,
         .detail = config_.settings.afl_sync.empty()
                       ? "no seeds: the folder given with -i has no readable file within the size limit"
                       : "no seeds: none came from -i or from a queue under --afl-sync within --max-idle"});
  }
  return StopRequest{runs_left_ == 0U ? StopReason::kLimit : StopReason::kIdle};
}

}  // namespace mpid::campaign
