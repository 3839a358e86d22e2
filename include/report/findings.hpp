// Condenses assessments for a report: an outcome for each word that users type, and one error for each fault.
#pragma once

#include "proof/assessment.hpp"
#include "report/hints.hpp"

namespace mpid {

/// For a guarantee that is about locks, its worst outcome with those of `locks` that it was assessed for.
Outcome outcome_with(Guarantee guarantee, const std::vector<LockKind>& locks,
                     const std::vector<Assessment>& assessments);

/// By name: "cross-host", each kind of lock, and each other guarantee that has been assessed.
/// `assessments` are in the order of their claims.
std::vector<std::pair<std::string_view, Outcome>> outcomes_by_name(const std::vector<Assessment>& assessments,
                                                                   const std::vector<LockKind>& locks);

/// Errors of one category about one claim.
struct GuaranteeFinding {
  Claim claim;
  Error example;
  std::vector<std::string> hosts;  ///< Sorted.
};

std::vector<GuaranteeFinding> findings_of(const std::vector<Assessment>& assessments);

/// The hint for all of its hosts.
std::string cure_for(const GuaranteeFinding& finding, HintContext context);

/// The claims that keep an application from being safe, such as "fresh-data (posix) fails on h[1-3]".
std::string obstacles_text(Application application, const std::vector<Assessment>& assessments);

}  // namespace mpid
