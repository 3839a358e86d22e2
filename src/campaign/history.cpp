#include "campaign/history.hpp"

#include "base/process.hpp"

namespace mpid::campaign {

void History::note_progress() {
  constexpr std::uint64_t kEntriesPerReport = 4096;
  if (entries_++ % kEntriesPerReport == 0) progress_(counts_.runs);
}

void History::add(Finding finding) {
  std::string().swap(finding.symptom.error_tail);
  std::string().swap(finding.symptom.sanitizer_report);
  const Digest input = finding.input;
  recorded_.insert_or_assign(input, std::move(finding));
  note_progress();
}

void History::add(const DoneRecord& record) {
  done_.add({record.input});
  ++counts_.runs;
  counts_.generated += record.generated;
  note_progress();

  findings_.erase(record.input);
  if (auto recorded = recorded_.extract(record.input)) {
    const Symptom& symptom = recorded.mapped().symptom;
    if (symptom.kind == FindingKind::kEngineCrash) engine_signals_.add(symptom.signal);
    findings_.insert(std::move(recorded));
  } else if (record.end != RunEnd::kExited) {
    const FindingKind kind = std::ranges::find(kFindingTypes, record.end, &FindingType::journalled_as)->kind;
    findings_[record.input] = {.input = record.input, .symptom = {kind}};
    // Its release kept no signal. These two are the usual ones.
    if (kind == FindingKind::kEngineCrash) engine_signals_.add(SIGABRT), engine_signals_.add(SIGSEGV);
  }

  if (record.generated == 0) return;
  writes_on_ = record.input;
  if (record.end != RunEnd::kExited) return;
  if (controls_.size() == kControlsTried) controls_.erase(controls_.begin());
  controls_.push_back(record.input);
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
  for (const auto& [input, finding] : findings_) ++(counts.*type_of(finding.symptom.kind).count);
  return counts;
}

}  // namespace mpid::campaign
