#include "campaign/commit_tracker.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/ensure.hpp"
#include "campaign/journal_format.hpp"

namespace mpid::campaign {
namespace {

constexpr std::size_t kMaxOpenRunsPerWorker = 16;
constexpr std::size_t kMaxOpenBytes = 64U << 20U;
constexpr Seconds kCommitPause{0.05};
/// A wrong target is reported in the verdict only once the queue is empty, which may take too long.
constexpr std::uint64_t kSilentRunsBeforeWarning = 100;

}  // namespace

void CommitTracker::add_run(RunReport report, Actions& out) {
  target_confirmed_ = target_confirmed_ || report.wrote;
  if (!target_confirmed_ && no_output_reason_.empty()) no_output_reason_ = std::move(report.reason);
  if (!target_confirmed_ && ++silent_runs_ == kSilentRunsBeforeWarning) {
    out.emplace_back(LogLine{
        LogLevel::kWarn,
        fmt::format("{} runs have yielded no output, and stay queued: {}", silent_runs_, no_output_reason_)});
  }
  PendingCommit pending{
      DoneRecord{report.input.hash, report.end, static_cast<std::uint32_t>(report.outputs.size())}};
  if (const Bucket bucket = bucket_for(report.end); bucket != Bucket::kCorpus) {
    pending.bytes = report.input.content.size();
    pending.unanswered = 1;
    out.emplace_back(Send{config_.self, Offer{next_ticket_, bucket, {std::move(report.input)}}});
  }
  open(pending, std::move(report.outputs), out);
}

void CommitTracker::add_seeds(std::vector<Input> seeds, Actions& out) {
  if (seeds.empty()) return;
  ++open_seed_batches_;
  open({}, std::move(seeds), out);
}

void CommitTracker::open(PendingCommit pending, std::vector<Input> inputs, Actions& out) {
  pending.bytes += total_bytes(inputs);
  std::map<Rank, std::vector<Input>> by_owner;
  for (Input& input : inputs) by_owner[config_.ownership.owner(input.hash)].push_back(std::move(input));
  for (auto& [owner, owned] : by_owner) {
    out.emplace_back(Send{owner, Offer{next_ticket_, Bucket::kCorpus, std::move(owned)}});
  }
  pending.unanswered += by_owner.size();
  if (pending.unanswered == 0) return committable_.push_back(*pending.record);
  open_bytes_ += pending.bytes;
  open_.emplace(next_ticket_++, pending);
}

void CommitTracker::stored(const Stored& answer) {
  const auto found = open_.find(answer.ticket);
  ensure(found != open_.end(), "an owner answers an offer once");
  PendingCommit& pending = found->second;
  if (--pending.unanswered > 0) return;
  if (pending.record) {
    committable_.push_back(*pending.record);
  } else {
    --open_seed_batches_;
  }
  open_bytes_ -= pending.bytes;
  open_.erase(found);
}

Instant CommitTracker::next_commit() const {
  return target_confirmed_ && !committable_.empty() && appending_.empty() ? pause_until_ : kNever;
}

void CommitTracker::commit(Instant now, bool skip_pause, Actions& out) {
  if (next_commit() == kNever || (now < next_commit() && !skip_pause)) return;
  appending_ = std::exchange(committable_, {});
  pause_until_ = now + kCommitPause;
  out.emplace_back(Append{appending_});
}

void CommitTracker::appended() {
  ensure(!appending_.empty(), "Appended answers an Append");
  for (const DoneRecord& record : std::exchange(appending_, {})) count_run(record, counts_);
}

bool CommitTracker::congested() const {
  return open_bytes_ > kMaxOpenBytes || open_.size() > kMaxOpenRunsPerWorker * config_.workers.size();
}

}  // namespace mpid::campaign
