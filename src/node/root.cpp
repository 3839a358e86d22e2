#include "node/root.hpp"

#include <algorithm>
#include <utility>

namespace mpid {
namespace {

constexpr Seconds kCampaignProgressPeriod{5};
constexpr Seconds kSignOfLifePeriod{25};

}  // namespace

Root::Root(const Settings& settings, const Role& role, const LifeCycle& life, Instant launched_at)
    : life_(life),
      topology_{role.all_masters, role.hosts},
      probing_(settings.probe),
      once_(settings.command == Command::kCheck),
      max_generations_(settings.max_generations),
      launched_at_(launched_at),
      wall_deadline_(settings.wall_timeout > Seconds{0} ? launched_at + settings.wall_timeout : kNever),
      progress_period_(settings.command == Command::kRun ? kCampaignProgressPeriod : kSignOfLifePeriod),
      progress_at_(launched_at + progress_period_),
      conductor_(draw_up_charter(settings, role), topology_, wall_deadline_) {}

Actions Root::tick(bool vote_open, const std::optional<WorkCounts>& own_work, Instant now) {
  Actions actions;
  if (!ledger_.ending()) {
    const std::optional<StopReason> limit = limit_reached(now);
    actions = limit ? Actions{End{*limit}} : conductor_.tick(vote_open, now);
  }
  if (now >= progress_at_) {
    progress_at_ = now + progress_period_;
    actions.emplace_back(Emit{Progress{now - launched_at_, conductor_.passed().value_or(0),
                                       conductor_.verified() && !ledger_.cause(), total_work(own_work)}});
  }
  return actions;
}

std::optional<StopReason> Root::limit_reached(Instant now) const {
  if (proved() && once_) return StopReason::kDone;
  if (proved() && max_generations_) {
    const std::optional<RenewalMetrics> renewals = conductor_.metrics();
    if (!renewals || renewals->successes >= *max_generations_) return StopReason::kLimit;
  }
  if (now >= wall_deadline_) return StopReason::kWallTimeout;
  return std::nullopt;
}

Instant Root::next_tick(bool vote_open) const {
  if (ledger_.ending()) return progress_at_;
  return std::min({progress_at_, wall_deadline_, conductor_.next_tick(vote_open)});
}

Actions Root::end(End end, Instant now) {
  const bool was_ending = ledger_.ending();
  const bool had_failed = ledger_.cause().has_value();
  Actions actions;
  // A fault that the generation in flight has already met is older than this news.
  for (Action& action : conductor_.halt(now)) {
    if (End* fault = std::get_if<End>(&action)) {
      ledger_.add(std::move(*fault), proved());
    } else {
      actions.push_back(std::move(action));
    }
  }
  ledger_.add(std::move(end), proved());
  if (!was_ending || ledger_.cause().has_value() != had_failed) {
    actions.emplace_back(Send{kRoot, Stop{ledger_.cause()}});
  }
  return actions;
}

Verdict Root::verdict(const Farewell& all) {
  ledger_.add({StopReason::kFailure, all.errors}, proved());
  Verdict verdict = ledger_.verdict();
  verdict.cluster_lock_verified = conductor_.verified() && verdict.errors.empty();
  verdict.synthetic_topology = conductor_.synthetic();
  verdict.hosts = topology_.hosts;
  verdict.workers = topology_.workers();
  verdict.workers_acked = all.workers_acked;
  verdict.dropped_messages = all.dropped_messages + conductor_.dropped();
  verdict.work = total_work(all.work);
  for (const MasterRole& master : topology_.masters) {
    MasterSummary summary{master.rank, master.host_name};
    if (master.rank == kRoot) {
      summary.metrics = conductor_.metrics();
      summary.error = all.cause;
    } else if (const std::optional<Farewell>& farewell = life_.children().at(master.rank).farewell) {
      summary.metrics = farewell->metrics;
      summary.error = farewell->cause;
    }
    verdict.masters.push_back(std::move(summary));
  }
  return verdict;
}

std::optional<WorkCounts> Root::total_work(std::optional<WorkCounts> own) const {
  for (const auto& [rank, child] : life_.children()) {
    if (child.work) own = own.value_or(WorkCounts{}) += *child.work;
  }
  return own;
}

}  // namespace mpid
