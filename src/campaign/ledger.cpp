#include "campaign/ledger.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/ensure.hpp"
#include "campaign/journal_format.hpp"

namespace mpid::campaign {
namespace {

constexpr std::size_t kMaxOpenRunsPerWorker = 16;
constexpr std::size_t kMaxOpenBytes = 64U << 20U;
constexpr Seconds kCommitPause{0.05};
/// A long queue may outlast the job, and then no verdict names a mistaken target.
constexpr std::uint64_t kSilentRunsBeforeWarning = 100;

}  // namespace

void Ledger::add_run(Report report, Actions& out) {
  fertile_ = fertile_ || report.wrote;
  if (!fertile_ && remark_.empty()) remark_ = std::move(report.remark);
  if (!fertile_ && ++silent_runs_ == kSilentRunsBeforeWarning) {
    out.emplace_back(
        LogLine{LogLevel::kWarn,
                fmt::format("{} runs have yielded no output, and stay queued: {}", silent_runs_, remark_)});
  }
  Entry entry{DoneRecord{report.input.hash, report.end, static_cast<std::uint32_t>(report.outputs.size())}};
  if (const Shelf shelf = shelf_for(report.end); shelf != Shelf::kCorpus) {
    entry.bytes = report.input.content.size();
    entry.unanswered = 1;
    out.emplace_back(Send{plan_.self, Offer{next_ticket_, shelf, {std::move(report.input)}}});
  }
  open(entry, std::move(report.outputs), out);
}

void Ledger::add_seeds(std::vector<Input> seeds, Actions& out) {
  if (seeds.empty()) return;
  ++open_seed_batches_;
  open({}, std::move(seeds), out);
}

void Ledger::open(Entry entry, std::vector<Input> inputs, Actions& out) {
  entry.bytes += total_bytes(inputs);
  std::map<Rank, std::vector<Input>> by_owner;
  for (Input& input : inputs) by_owner[plan_.ownership.owner(input.hash)].push_back(std::move(input));
  for (auto& [owner, owned] : by_owner) {
    out.emplace_back(Send{owner, Offer{next_ticket_, Shelf::kCorpus, std::move(owned)}});
  }
  entry.unanswered += by_owner.size();
  if (entry.unanswered == 0) return settled_.push_back(*entry.record);
  open_bytes_ += entry.bytes;
  open_.emplace(next_ticket_++, entry);
}

void Ledger::stored(const Stored& answer) {
  const auto found = open_.find(answer.ticket);
  ensure(found != open_.end(), "an owner answers an offer once");
  Entry& entry = found->second;
  if (--entry.unanswered > 0) return;
  if (entry.record) {
    settled_.push_back(*entry.record);
  } else {
    --open_seed_batches_;
  }
  open_bytes_ -= entry.bytes;
  open_.erase(found);
}

Instant Ledger::next_commit() const {
  return fertile_ && !settled_.empty() && appending_.empty() ? pause_until_ : kNever;
}

void Ledger::commit(Instant now, bool hurry, Actions& out) {
  if (next_commit() == kNever || (now < next_commit() && !hurry)) return;
  appending_ = std::exchange(settled_, {});
  pause_until_ = now + kCommitPause;
  out.emplace_back(Append{appending_});
}

void Ledger::appended() {
  for (const DoneRecord& record : std::exchange(appending_, {})) count_run(record, counts_);
}

bool Ledger::congested() const {
  return open_bytes_ > kMaxOpenBytes || open_.size() > kMaxOpenRunsPerWorker * plan_.workers.size();
}

}  // namespace mpid::campaign
