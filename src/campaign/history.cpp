#include "campaign/history.hpp"

#include "base/process.hpp"

namespace mpid::campaign {

void History::note_progress() {
  constexpr std::uint64_t kEntriesPerReport = 4096;
  if (entries_++ % kEntriesPerReport == 0) progress_(counts_.runs);
}

void History::begin_start() {
  recorded_.clear();
  for (auto& [input, retry] : retries_) retry.records_to_come = 0;
}

void History::add(Finding finding) { keep(std::move(finding), recorded_); }

void History::add_of_replay(Finding finding) { keep(std::move(finding), of_replays_); }

void History::keep(Finding finding, std::map<Digest, Finding>& findings) {
  std::string().swap(finding.symptom.error_tail);
  std::string().swap(finding.symptom.sanitizer_report);
  const Digest input = finding.input;
  findings.insert_or_assign(input, std::move(finding));
  note_progress();
}

void History::add(const SolverRecord& record) {
  solved_.add(record.solved);
  for (const Retry& retry : record.retries) {
    OwedRetry& owed = retries_[retry.input];
    owed = {std::max(owed.pass, retry.pass), owed.capped || retry.capped, owed.records_to_come + 1};
  }
  note_progress();
}

void History::add(const DoneRecord& record) {
  done_.add({record.input});
  ++counts_.runs;
  counts_.generated += record.generated;
  note_progress();

  bool may_be_capped = false;
  if (const auto owed = retries_.find(record.input);
      owed != retries_.end() && owed->second.records_to_come > 0) {
    --owed->second.records_to_come;
    may_be_capped = owed->second.capped;
  } else {
    add_last_pass(record);
  }

  if (record.generated == 0) return;
  writes_on_ = record.input;
  if (record.end != RunEnd::kExited || may_be_capped) return;
  std::erase(controls_, record.input);
  if (controls_.size() == kControlsTried) controls_.erase(controls_.begin());
  controls_.push_back(record.input);
}

// Only an input's last pass can have a finding.
void History::add_last_pass(const DoneRecord& record) {
  retries_.erase(record.input);
  findings_.erase(record.input);
  if (auto recorded = recorded_.extract(record.input)) {
    const Symptom& symptom = recorded.mapped().symptom;
    if (symptom.is_engine_crash()) engine_signals_.add(symptom.signal);
    findings_.insert(std::move(recorded));
  } else if (record.end != RunEnd::kExited) {
    const FindingKind kind = std::ranges::find(kFindingTypes, record.end, &FindingType::journalled_as)->kind;
    findings_[record.input] = {.input = record.input, .symptom = {kind}};
    // Its release kept no signal. These two are the usual ones.
    if (kind == FindingKind::kEngineCrash) engine_signals_.add(SIGABRT), engine_signals_.add(SIGSEGV);
  }
}

Pass History::next_pass(const Digest& input) const {
  const auto owed = retries_.find(input);
  return owed == retries_.end() ? kNoPass : owed->second.pass;
}

Bucket History::filed_in(const Digest& input) const {
  const auto found = findings_.find(input);
  return found == findings_.end() ? Bucket::kCorpus : bucket_for(found->second.symptom.kind);
}

ReplayFinding History::replay_finding(const Digest& input) const {
  const auto found = of_replays_.find(input);
  return found == of_replays_.end() ? ReplayFinding::kNone : found->second.symptom.as_replay_finding();
}

std::vector<const Finding*> History::findings() const {
  std::vector<const Finding*> all;
  for (const auto& [input, finding] : of_replays_) all.push_back(&finding);
  for (const auto& [input, finding] : findings_) {
    if (finding.symptom.kind != FindingKind::kCrash || replay_finding(input) != ReplayFinding::kCrash)
      all.push_back(&finding);
  }
  return all;
}

std::map<Digest, Finding> History::take_outdated(const CampaignSettings& now) {
  std::map<Digest, Finding> outdated;
  for (auto next = findings_.begin(); next != findings_.end();) {
    const auto each = next++;
    if (each->second.deserves_another_run(now)) outdated.insert(findings_.extract(each));
  }
  return outdated;
}

WorkCounts History::counts() const {
  WorkCounts counts = counts_;
  for (const Finding* finding : findings()) ++(counts.*type_of(finding->symptom.kind).count);
  return counts;
}

}  // namespace mpid::campaign
