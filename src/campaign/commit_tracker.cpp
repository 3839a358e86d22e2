#include "campaign/commit_tracker.hpp"

#include <fmt/core.h>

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

/// Whether an earlier start left the input in a bucket where this run does not put it.
bool withdraws(const FinishedRun& run) {
  return run.queued.filed_in != Bucket::kCorpus && run.queued.filed_in != bucket_for(run.record().end);
}

}  // namespace

std::uint64_t CommitTracker::offer_outputs(const Digest& parent, std::vector<Input> outputs, Actions& out) {
  return offer(parent, std::move(outputs), out);
}

void CommitTracker::offer_seeds(std::vector<Input> seeds, Actions& out) {
  open_seed_batches_ += seeds.empty() ? 0 : 1;
  offer(std::nullopt, std::move(seeds), out);
}

std::uint64_t CommitTracker::offer(const std::optional<Digest>& parent, std::vector<Input> inputs,
                                   Actions& out) {
  const std::uint64_t ticket = next_ticket_++;
  if (inputs.empty()) return ticket;
  const std::size_t bytes = total_bytes(inputs);
  std::map<Rank, std::vector<Input>> by_owner;
  for (Input& input : inputs) by_owner[config_.ownership.owner(input.hash)].push_back(std::move(input));
  for (auto& [owner, owned] : by_owner)
    out.emplace_back(Send{owner, Offer{ticket, parent, std::move(owned)}});
  open_bytes_ += bytes;
  open_[ticket] = {by_owner.size(), bytes, !parent};
  return ticket;
}

void CommitTracker::hand_over(Rank to, HandOver part, Actions& out) {
  part.ticket = next_ticket_++;
  open_[part.ticket] = {.unanswered = 1};
  out.emplace_back(Send{to, std::move(part)});
}

void CommitTracker::stored(const Stored& answer) {
  const auto found = open_.find(answer.ticket);
  ensure(found != open_.end(), "an owner answers an offer once");
  Ticket& ticket = found->second;
  if (--ticket.unanswered > 0) return;
  if (ticket.run) outputs_stored(std::move(*ticket.run));
  open_seed_batches_ -= ticket.seeds ? 1 : 0;
  open_bytes_ -= ticket.bytes;
  open_.erase(found);
}

void CommitTracker::add_run(FinishedRun run, Actions& out) {
  if (run.symptom) announce(run, out);
  const auto ticket = open_.find(run.ticket);
  if (ticket == open_.end()) return outputs_stored(std::move(run));
  ticket->second.run = std::move(run);
}

void CommitTracker::announce(const FinishedRun& run, Actions& out) {
  const Symptom& symptom = run.symptom.value();
  std::set<std::string>& causes = announced_causes_[symptom.kind];
  const bool news = causes.size() < kAnnouncedCauses && causes.insert(symptom.cause).second;
  out.emplace_back(
      LogLine{news ? LogLevel::kInfo : LogLevel::kDebug,
              fmt::format("{}: {}", describe_finding(run.queued.input, symptom), symptom.cause)});
}

void CommitTracker::outputs_stored(FinishedRun run) {
  if (run.symptom || withdraws(run)) return unfiled_.push_back(std::move(run));
  committable_.push_back(std::move(run));
}

void CommitTracker::file_findings(Actions& out) {
  if (!filing_.empty() || unfiled_.empty()) return;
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
  out.emplace_back(std::move(request));
}

void CommitTracker::filed() {
  ensure(!filing_.empty(), "Filed answers a FileFindings");
  for (FinishedRun& run : std::exchange(filing_, {})) committable_.push_back(std::move(run));
}

Instant CommitTracker::next_commit() const {
  return !committable_.empty() && appending_.empty() ? pause_until_ : kNever;
}

void CommitTracker::commit(Instant now, bool skip_pause, Actions& out) {
  if (next_commit() == kNever || (now < next_commit() && !skip_pause)) return;
  appending_ = std::exchange(committable_, {});
  pause_until_ = now + kCommitPause;
  Append request;
  for (const FinishedRun& run : appending_) request.records.push_back(run.record());
  out.emplace_back(std::move(request));
}

void CommitTracker::appended() {
  ensure(!appending_.empty(), "Appended answers an Append");
  for (const FinishedRun& run : std::exchange(appending_, {})) {
    ++counts_.runs;
    counts_.generated += run.generated;
    counts_.done_for_others += config_.ownership.owner(run.queued.input) == config_.self ? 0 : 1;
    if (run.symptom) ++(counts_.*type_of(run.symptom->kind).count);
  }
}

bool CommitTracker::congested() const {
  return open_bytes_ > kMaxOpenBytes ||
         open_.size() + unfiled_.size() > kMaxOpenRunsPerWorker * config_.workers.size();
}

}  // namespace mpid::campaign
