#include "campaign/commit_tracker.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

constexpr std::size_t kMaxOpenRunsPerWorker = 16;
constexpr std::size_t kMaxOpenBytes = 64U << 20U;
constexpr std::size_t kMaxFindingsFiledAtOnce = 16;
constexpr Seconds kCommitPause{0.05};
/// For each kind of finding. Later ones are debug lines.
constexpr std::size_t kAnnouncedCauses = 10;

std::string describe_finding(const Digest& input, const Symptom& symptom) {
  const std::string name = input.hex();
  switch (symptom.kind) {
    case FindingKind::kCrash: return fmt::format("found a crash: crashes/{}", name);
    case FindingKind::kHang: return fmt::format("found a hang: hangs/{}", name);
    case FindingKind::kEngineCrash:
      return fmt::format("input {} crashes the engine, but not the program", name);
    case FindingKind::kSlowSolve: return fmt::format("input {} is slow to solve, and no hang", name);
    case FindingKind::kNotRepeated: return fmt::format("input {} crashed once, and not again", name);
    case FindingKind::kCramped: return fmt::format("input {} may need more memory", name);
    case FindingKind::kSetAside: break;
  }
  return fmt::format("input {} is set aside", name);
}

/// Whether an earlier start left the input in a bucket where neither this run nor its replay puts it.
bool withdraws(const FinishedRun& run) {
  const Bucket bucket = run.queued.filed_in;
  return bucket != Bucket::kCorpus && bucket != bucket_for(run.record().end) &&
         !(bucket == Bucket::kCrashes && run.queued.replay_finding == ReplayFinding::kCrash);
}

/// Whether the run has a finding that its input's replay has not made before.
bool finds_something(const FinishedRun& run) {
  return run.symptom &&
         !(run.symptom->kind == FindingKind::kCrash && run.queued.replay_finding == ReplayFinding::kCrash);
}

}  // namespace

std::uint64_t CommitTracker::offer_outputs(const Digest& parent, std::vector<Candidate> outputs,
                                           Bits features, Actions& out) {
  const std::uint64_t ticket = offer(parent, std::move(outputs), out);
  if (!features.empty()) open_.at(ticket).features = std::move(features);
  return ticket;
}

void CommitTracker::offer_seeds(std::vector<Candidate> seeds, Actions& out) {
  open_seed_batches_ += seeds.empty() ? 0 : 1;
  offer(std::nullopt, std::move(seeds), out);
}

std::uint64_t CommitTracker::offer(const std::optional<Digest>& parent, std::vector<Candidate> candidates,
                                   Actions& out) {
  const std::uint64_t ticket = next_ticket_++;
  if (candidates.empty()) return ticket;
  const std::size_t bytes = total_bytes(candidates);
  std::map<Rank, std::vector<Candidate>> by_owner;
  for (Candidate& each : candidates)
    by_owner[config_.ownership.owner(each.input.hash)].push_back(std::move(each));
  for (auto& [owner, owned] : by_owner)
    out.emplace_back(Send{owner, Offer{ticket, parent, std::move(owned), config_.host}});
  open_bytes_ += bytes;
  open_[ticket] = {by_owner.size(), bytes, !parent};
  return ticket;
}

void CommitTracker::hand_over(Rank to, HandOver part, Actions& out) {
  part.ticket = next_ticket_++;
  open_[part.ticket] = {.unanswered = 1};
  out.emplace_back(Send{to, std::move(part)});
}

Bits CommitTracker::stored(const Stored& answer) {
  const auto found = open_.find(answer.ticket);
  ensure(found != open_.end(), "an owner answers an offer once");
  if (--found->second.unanswered > 0) return {};
  Ticket ticket = std::move(open_.extract(found).mapped());
  open_seed_batches_ -= ticket.seeds ? 1 : 0;
  open_bytes_ -= ticket.bytes;
  if (ticket.run) outputs_stored(std::move(*ticket.run));
  release_in_order();
  return std::move(ticket.features);
}

void CommitTracker::add_run(FinishedRun run, Actions& out) {
  if (finds_something(run)) announce(run.queued.input, *run.symptom, out);
  if (const auto ticket = open_.find(run.ticket); ticket != open_.end()) {
    ticket->second.run = std::move(run);
    return;
  }
  outputs_stored(std::move(run));
  release_in_order();
}

void CommitTracker::add_death(ReplayDeath death, Actions& out) {
  announce(death.queued.input, death.symptom, out);
  unfiled_deaths_.push_back(std::move(death));
}

void CommitTracker::announce(const Digest& input, const Symptom& symptom, Actions& out) {
  std::set<std::string>& causes = announced_causes_[symptom.kind];
  const bool news = causes.size() < kAnnouncedCauses && causes.insert(symptom.cause).second;
  out.emplace_back(LogLine{news ? LogLevel::kInfo : LogLevel::kDebug,
                           fmt::format("{}: {}", describe_finding(input, symptom), symptom.cause)});
}

// Under guidance an output may have been dropped in favour of an earlier one that is not durable yet.
void CommitTracker::outputs_stored(FinishedRun run) {
  if (!config_.settings.guided()) return release(std::move(run));
  const std::uint64_t ticket = run.ticket;
  behind_earlier_offers_.emplace(ticket, std::move(run));
}

void CommitTracker::release_in_order() {
  const std::uint64_t oldest_open = open_.empty() ? next_ticket_ : open_.begin()->first;
  auto& waiting = behind_earlier_offers_;
  while (!waiting.empty() && waiting.begin()->first < oldest_open)
    release(std::move(waiting.extract(waiting.begin()).mapped()));
}

void CommitTracker::release(FinishedRun run) {
  if (run.symptom || withdraws(run)) return unfiled_.push_back(std::move(run));
  committable_.push_back(std::move(run));
}

void CommitTracker::file_findings(Actions& out) {
  if (filing() || !has_unfiled()) return;
  const CampaignSettings& settings = config_.settings;
  FileFindings request;
  for (; !unfiled_.empty() && filing_.size() < kMaxFindingsFiledAtOnce; unfiled_.pop_front()) {
    const FinishedRun& run = filing_.emplace_back(std::move(unfiled_.front()));
    if (withdraws(run)) request.withdrawn.push_back(run.queued);
    if (!run.symptom) continue;
    request.findings.push_back({run.queued.input, run.queued.parent, *run.symptom, config_.host,
                                settings.target, settings.working_directory, settings.extension,
                                settings.run_timeout, settings.memory_limit});
  }
  for (; !unfiled_deaths_.empty() && filing_deaths_.size() < kMaxFindingsFiledAtOnce;
       unfiled_deaths_.pop_front()) {
    const auto& [queued, symptom, host] = unfiled_deaths_.front();
    filing_deaths_.push_back(symptom.kind);
    request.of_replays.push_back({queued.input, queued.parent, symptom, host, settings.coverage_command(),
                                  settings.working_directory, settings.extension, settings.run_timeout});
  }
  out.emplace_back(std::move(request));
}

void CommitTracker::filed() {
  ensure(filing(), "Filed answers a FileFindings");
  for (FinishedRun& run : std::exchange(filing_, {})) committable_.push_back(std::move(run));
  for (const FindingKind kind : std::exchange(filing_deaths_, {})) ++(counts_.*type_of(kind).count);
}

Instant CommitTracker::next_commit() const {
  return !committable_.empty() && appending_.empty() ? pause_until_ : kNever;
}

void CommitTracker::commit(Instant now, bool skip_pause, Actions& out) {
  if (next_commit() == kNever || (now < next_commit() && !skip_pause)) return;
  appending_ = std::exchange(committable_, {});
  pause_until_ = now + kCommitPause;
  Append request;
  BitSet solved;
  for (const FinishedRun& run : appending_) {
    request.records.push_back(run.record());
    if (run.next_pass != kNoPass)
      request.solver.retries.push_back({run.queued.input, run.next_pass, run.capped});
    solved.add(run.solved);
  }
  request.solver.solved = solved.all();
  out.emplace_back(std::move(request));
}

void CommitTracker::appended() {
  ensure(!appending_.empty(), "Appended answers an Append");
  for (const FinishedRun& run : std::exchange(appending_, {})) {
    ++counts_.runs;
    counts_.generated += run.generated;
    counts_.capped_runs += run.capped ? 1 : 0;
    if (finds_something(run)) ++(counts_.*type_of(run.symptom->kind).count);
    const bool own = config_.ownership.owner(run.queued.input) == config_.self;
    if (run.next_pass == kNoPass) ++(own ? finished_ : counts_.done_for_others);
  }
}

bool CommitTracker::congested() const {
  const std::size_t open_runs =
      open_.size() + behind_earlier_offers_.size() + unfiled_.size() + unfiled_deaths_.size();
  return open_bytes_ > kMaxOpenBytes || open_runs > kMaxOpenRunsPerWorker * config_.workers.size();
}

}  // namespace mpid::campaign
