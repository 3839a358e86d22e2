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
      coordinator_(proof_config(settings, role), topology_, wall_deadline_) {
  if (settings.guard) liaison_.emplace(settings, topology_);
}

void Root::tick(bool vote_open, const std::optional<WorkCounts>& own_work, Now now, ProofActions& out) {
  if (const std::optional<StopReason> limit = limit_reached(now.real); limit && !ending()) {
    out.emplace_back(StopRequest{*limit});
  } else {
    coordinator_.tick(vote_open, now, out);
  }
  // Whatever has been asked for above, such as a stop after a failed generation, must be done first.
  if (out.empty()) closing_.tick(!liaison_ || liaison_->command_gone_everywhere(), now, out);
  if (liaison_) liaison_->tick(now.running, out);
  if (now.real < progress_at_) return;
  progress_at_ = now.real + progress_period_;
  const std::optional<WorkCounts> work = total_work(own_work);
  if (const GuidanceProgress guidance{now.real - launched_at_, work.value_or(WorkCounts{})};
      guidance.has_news())
    out.emplace_back(Record{guidance});
  out.emplace_back(Record{Progress{now.real - launched_at_, coordinator_.passed().value_or(0),
                                   coordinator_.verified() && !cause_.failure(), work}});
}

bool Root::made_all_generations() const {
  if (!proved() || !settings_.max_generations) return false;
  const std::optional<std::uint64_t> renewals = coordinator_.renewals();
  return !renewals || *renewals >= *settings_.max_generations;
}

// A job that has made all its generations has only just ended the last. But a guarded command runs on.
bool Root::needs_closing() const {
  if (!proved() || !settings_.probe || settings_.proves_once()) return false;
  return liaison_ || (coordinator_.has_other_hosts() && !made_all_generations());
}

std::optional<StopReason> Root::limit_reached(RealInstant now) const {
  if (proved() && settings_.proves_once()) return StopReason::kDone;
  if (made_all_generations()) return StopReason::kLimit;
  if (now >= wall_deadline_) return StopReason::kWallTimeout;
  return std::nullopt;
}

Instant Root::next_tick(bool vote_open, Now now) const {
  if (cause_.ending()) return now.when(progress_at_);
  if (!ending() && limit_reached(now.real)) return now.running;
  return std::min({now.when(std::min(progress_at_, ending() ? kRealNever : wall_deadline_)),
                   coordinator_.next_tick(vote_open, now), closing_.next_tick(),
                   liaison_ ? liaison_->next_tick() : kNever});
}

std::optional<Message> Root::request_stop(StopRequest request, Now now, ProofActions& out) {
  ensure(out.empty(), "earlier actions are done before a stop");
  if (request.errors.empty()) {
    const bool deferred =
        liaison_ && proved() && request.reason == StopReason::kSignal && liaison_->defers_signal(now.running);
    if (deferred || closing_.under_way()) return std::nullopt;
    if (!ending() && needs_closing()) {
      closing_.begin(request.reason, now.running);
      if (liaison_) liaison_->announce_ending(out);
      return BeginClosing{};
    }
  }
  closing_.abandon();
  const bool was_ending = cause_.ending();
  const bool had_failed = cause_.failure().has_value();
  // Guard starts its command on a pass, so it must get none from a job that is stopping.
  coordinator_.halt(!request.errors.empty() || liaison_, now, out);
  // A fault that the generation in flight has already met is older than this request.
  if (auto* fault = out.empty() ? nullptr : std::get_if<StopRequest>(&out.back())) {
    cause_.add(std::move(*fault), proved());
    out.pop_back();
  }
  cause_.add(std::move(request), proved());
  if (liaison_) liaison_->announce_ending(out);
  if (was_ending && cause_.failure().has_value() == had_failed) return std::nullopt;
  return Stop{cause_.failure()};
}

void Root::write_verdict(const StopAck& all, Now now, RankActions& out) {
  ensure(cause_.ending(), "a verdict follows a stop");
  cause_.add({StopReason::kFailure, all.errors}, proved());
  Verdict verdict = cause_.verdict();
  verdict.closing_unfinished = closing_.begun() && !closing_.passed();
  verdict.cluster_lock_verified =
      coordinator_.verified() && verdict.errors.empty() && !verdict.closing_unfinished;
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
  if (const GuidanceProgress guidance{now.real - launched_at_, verdict.work.value_or(WorkCounts{})};
      guidance.has_news())
    out.emplace_back(Record{guidance});
  if (const CampaignSummary summary = summarize(all.work); summary.has_news())
    out.emplace_back(Record{summary});
  if (liaison_) out.emplace_back(Record{liaison_->last_news(closing_.passed(), tree_, now.running)});
  out.emplace_back(WriteVerdict{std::move(verdict)});
}

CampaignSummary Root::summarize(const std::optional<WorkCounts>& own_work) const {
  CampaignSummary summary{total_work(own_work).value_or(WorkCounts{})};
  for (const MasterRole& master : topology_.masters) {
    const std::optional<WorkCounts>& work =
        master.rank == kRoot ? own_work : tree_.children().at(master.rank).work;
    if (work && work->retired_workers > 0) summary.retired_hosts.insert(master.host_name);
  }
  return summary;
}

std::optional<WorkCounts> Root::total_work(std::optional<WorkCounts> own) const {
  for (const auto& [rank, child] : tree_.children()) {
    if (child.work) own = own.value_or(WorkCounts{}) += *child.work;
  }
  // The masters' counts may be of different moments.
  if (own) own->queued -= std::min(own->queued, std::exchange(own->done_for_others, 0));
  return own;
}

}  // namespace mpid
