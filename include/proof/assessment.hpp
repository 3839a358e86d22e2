// The rules by which the results of experiments add up to an outcome for a guarantee or an application.
#pragma once

#include "proof/config.hpp"

namespace mpid {

/// Every claim that there is, in the order of Guarantee.
std::vector<Claim> all_claims();

/// Whether renewals test a required guarantee again. They leave races out, and one guarantee is only a race.
constexpr bool is_renewed(Guarantee guarantee) { return guarantee != Guarantee::kAtomicAppend; }

/// A stall, a failed call or too few hosts leaves a claim undecided. Any other error shows that it fails.
Outcome outcome_of(const std::vector<Error>& errors);
Assessment assess(Claim claim, std::vector<Error> errors, Seconds elapsed = {});

/// The worst outcome of these claims. One that has not been assessed is undecided.
Outcome outcome_of(const std::vector<Claim>& claims, const std::vector<Assessment>& assessments);

/// "safe", "undecided" or "unsafe".
std::string_view safety(Outcome outcome);

/// "holds", "fails" or "is undecided", to follow `describe(claim)`.
std::string_view verb_for(const Claim& claim, Outcome outcome);

/// Puts in front of an error's detail which guarantee it is about, and which of the applications need that.
Error with_consequence(Error error, const std::vector<Application>& applications);

/// Says why a job's hosts prove nothing about a cluster.
Error not_cross_host(const ProofConfig& config, const std::optional<WitnessResult>& witness = {});

/// Adds to the trials of a generation what it shows about the hosts and the locks, and what it did not reach.
void complete_assessments(const ProofConfig& config, Qualification& result);

}  // namespace mpid
