// Reads a cause out of how the target ended, and what it wrote to standard error.
#pragma once

#include "base/process.hpp"
#include "campaign/finding.hpp"

namespace mpid::campaign {

/// How one launch of the target ended.
struct TargetEnd {
  ProcessExit exit{};
  bool timed_out = false;

  /// The signal that ended it, or that its status reports as a shell would. 0 if we killed it, or none did.
  [[nodiscard]] int signal() const;
  /// By a signal, or by a sanitizer's decision.
  [[nodiscard]] bool died() const;
  /// Also true of one that was killed before the report was whole.
  [[nodiscard]] bool began_sanitizer_report() const;
  /// By a signal that a batch system or a user would send.
  [[nodiscard]] bool may_be_ended_from_outside() const;
  /// The loader or a wrapper gave up, so that the program never saw its input.
  [[nodiscard]] bool failed_to_load() const;
  /// An allocation may have failed under the limit on memory. QSYM then skips a branch and says nothing.
  [[nodiscard]] bool cramped(const CampaignSettings& settings) const;
  /// "died of SIGILL", or "exited 3".
  [[nodiscard]] std::string ending_text() const;
};

/// A sentence that quotes the end of its standard error.
std::string last_words(const ProcessExit& exit);

/// The likely cause and the end of the target's standard error, in one line.
std::string explain_no_output(const TargetEnd& end, const CampaignSettings& settings);

/// For any kind but kSetAside, whose cause is not in how the target ended.
Symptom symptom_of(FindingKind kind, const TargetEnd& end, std::string_view input,
                   const CampaignSettings& settings);

}  // namespace mpid::campaign
