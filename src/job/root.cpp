#include "job/root.hpp"

namespace mpid {
namespace {

constexpr Seconds kCampaignProgressPeriod{5};
constexpr Seconds kSignOfLifePeriod{25};

}  // namespace

Root::Root(const Settings& settings, const Role& role, const RankTree& tree, RealInstant launched_at)
    : settings_(settings),
      tree_(tree),
      topology_{role.all_masters, role.hosts},
      launched_at_(launched_at),
      wall_deadline_(settings.wall_timeout > Seconds{0} ? launched_at + settings.wall_timeout : kRealNever),
      progress_period_(settings.command == Command::kRun ? kCampaignProgressPeriod : kSignOfLifePeriod),
      progress_at_(launched_at + progress_period_),
      coordinator_(proof_config(settings, role), topology_, wall_deadline_) {}

void Root::tick(bool vote_open, const std::optional<WorkCounts>& own_work, Now now, ProofActions& out) {
  if (const std::optional<StopReason> limit = limit_reached(now.real); limit && !cause_.ending()) {
    out.emplace_back(StopRequest{*limit});
  } else {
    coordinator_.tick(vote_open, now, out);
  }
  if (now.real < progress_at_) return;
  progress_at_ = now.real + progress_period_;
  out.emplace_back(Record{Progress{now.real - launched_at_, coordinator_.passed().value_or(0),
                                   coordinator_.verified() && !cause_.failure(), total_work(own_work)}});
}

std::optional<StopReason> Root::limit_reached(RealInstant now) const {
  if (proved() && settings_.proves_once()) return StopReason::kDone;
  if (proved() && settings_.max_generations) {
    const std::optional<RenewalMetrics> renewals = coordinator_.metrics();
    if (!renewals || renewals->successes >= *settings_.max_generations) return StopReason::kLimit;
  }
  if (now >= wall_deadline_) return StopReason::kWallTimeout;
  return std::nullopt;
}

Instant Root::next_tick(bool vote_open, Now now) const {
  if (cause_.ending()) return now.when(progress_at_);
  return std::min(now.when(std::min(progress_at_, wall_deadline_)), coordinator_.next_tick(vote_open, now));
}

std::optional<Stop> Root::request_stop(StopRequest request, Now now, ProofActions& out) {
  const bool was_ending = cause_.ending();
  const bool had_failed = cause_.failure().has_value();
  ensure(out.empty(), "earlier actions are done before a stop");
  coordinator_.halt(!request.errors.empty(), now, out);
  // A fault that the generation in flight has already met is older than this request.
  if (auto* fault = out.empty() ? nullptr : std::get_if<StopRequest>(&out.back())) {
    cause_.add(std::move(*fault), proved());
    out.pop_back();
  }
  cause_.add(std::move(request), proved());
  if (was_ending && cause_.failure().has_value() == had_failed) return std::nullopt;
  return Stop{cause_.failure()};
}

Verdict Root::verdict(const StopAck& all) {
  ensure(cause_.ending(), "a verdict follows a stop");
  cause_.add({StopReason::kFailure, all.errors}, proved());
  Verdict verdict = cause_.verdict();
  verdict.cluster_lock_verified = coordinator_.verified() && verdict.errors.empty();
  verdict.synthetic_topology = coordinator_.synthetic();
  verdict.hosts = topology_.hosts;
  verdict.workers = topology_.workers();
  verdict.workers_acked = all.workers_acked;
  verdict.dropped_messages = all.dropped_messages + coordinator_.dropped();
  verdict.work = total_work(all.work);
  for (const MasterRole& master : topology_.masters) {
    MasterSummary summary{master.rank, master.host_name};
    if (master.rank == kRoot) {
      summary.metrics = coordinator_.metrics();
      summary.error = all.cause;
    } else if (const std::optional<StopAck>& ack = tree_.children().at(master.rank).ack) {
      summary.metrics = ack->metrics;
      summary.error = ack->cause;
    }
    verdict.masters.push_back(std::move(summary));
  }
  return verdict;
}

std::optional<WorkCounts> Root::total_work(std::optional<WorkCounts> own) const {
  for (const auto& [rank, child] : tree_.children()) {
    if (child.work) own = own.value_or(WorkCounts{}) += *child.work;
  }
  return own;
}

}  // namespace mpid
