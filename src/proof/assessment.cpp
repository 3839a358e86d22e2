#include "proof/assessment.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"

namespace mpid {
namespace {

/// The claim that an error counts against, if any.
std::optional<Claim> claim_of(const Error& error) {
  if (error.guarantee) return Claim{*error.guarantee, error.lock_kind};
  if (error.category == Category::kNotShared || error.category == Category::kSingleHost)
    return Claim{Guarantee::kCrossHost};
  if (error.lock_kind) return Claim{Guarantee::kExclusion, error.lock_kind};
  return std::nullopt;
}

}  // namespace

std::vector<Claim> all_claims() {
  std::vector<Claim> claims;
  for (const GuaranteeEntry& entry : kGuarantees) {
    std::ranges::copy(claims_of(entry.guarantee, {kAllLockKinds.begin(), kAllLockKinds.end()}),
                      std::back_inserter(claims));
  }
  return claims;
}

Outcome outcome_of(const std::vector<Error>& errors) {
  const auto shows_nothing = [](const Error& error) {
    return error.category == Category::kTimeout || error.category == Category::kIoError ||
           error.category == Category::kSingleHost;
  };
  if (errors.empty()) return Outcome::kHolds;
  return std::ranges::all_of(errors, shows_nothing) ? Outcome::kUndecided : Outcome::kFails;
}

Assessment assess(Claim claim, std::vector<Error> errors, Seconds elapsed) {
  const Outcome outcome = outcome_of(errors);
  return {claim, outcome, std::move(errors), elapsed};
}

Outcome outcome_of(const std::vector<Claim>& claims, const std::vector<Assessment>& assessments) {
  Outcome worst = Outcome::kHolds;
  for (const Claim& claim : claims) {
    const auto found = std::ranges::find(assessments, claim, &Assessment::claim);
    worst = std::max(worst, found == assessments.end() ? Outcome::kUndecided : found->outcome);
  }
  return worst;
}

std::string_view safety(Outcome outcome) {
  constexpr std::array<std::string_view, 3> kWords{"safe", "undecided", "unsafe"};
  return kWords.at(static_cast<std::size_t>(outcome));
}

std::string_view verb_for(const Claim& claim, Outcome outcome) {
  constexpr std::array<std::string_view, 3> kSingular{"holds", "is undecided", "fails"};
  constexpr std::array<std::string_view, 3> kPlural{"hold", "are undecided", "fail"};
  return (claim.guarantee == Guarantee::kExclusion ? kPlural : kSingular)
      .at(static_cast<std::size_t>(outcome));
}

Error with_consequence(Error error, const std::vector<Application>& applications) {
  const std::optional<Claim> claim = claim_of(error);
  if (!claim) return error;
  std::vector<std::string_view> in_need;
  for (const Application application : applications) {
    if (std::ranges::count(claims_of(application), *claim) > 0) in_need.push_back(name(application));
  }
  const std::string needed_by =
      in_need.empty() ? "" : fmt::format(", needed by {},", fmt::join(in_need, " and "));
  if (!error.guarantee && in_need.empty()) return error;
  error.detail = fmt::format("{}{} {}: {}", describe(*claim), needed_by,
                             verb_for(*claim, outcome_of(std::vector{error})), error.detail);
  return error;
}

Error not_cross_host(const ProofConfig& config, const std::optional<WitnessResult>& witness) {
  const char* const reason = config.rehearsal         ? "the hosts of a rehearsal are not real"
                             : config.ring.hosts == 1 ? "all ranks run on one host"
                                                      : "two of the hosts share one mount of one kernel";
  const std::string obstacles = witness ? fmt::format(", and {}", fmt::join(witness->obstacles, "; ")) : "";
  return {.stage = Stage::kStartup,
          .category = Category::kSingleHost,
          .generation = 0,
          .detail = one_line(fmt::format("a proof across hosts is required, but {}{}", reason, obstacles))};
}

void complete_assessments(const ProofConfig& config, Qualification& result) {
  const auto add = [&](const Claim& claim, bool proved) {
    if (std::ranges::count(result.assessments, claim, &Assessment::claim) > 0) return;
    std::vector<Error> errors;
    std::ranges::copy_if(result.errors, std::back_inserter(errors),
                         [&](const Error& error) { return claim_of(error) == claim; });
    Assessment& added = result.assessments.emplace_back(assess(claim, std::move(errors)));
    if (!proved) added.outcome = std::max(added.outcome, Outcome::kUndecided);
  };
  const bool shared = std::ranges::any_of(result.locks, &LockCounts::passed);
  add({Guarantee::kCrossHost}, shared && !result.synthetic_topology);
  for (const LockCounts& counts : result.locks) add({Guarantee::kExclusion, counts.kind}, counts.passed);
  for (const Claim& claim : config.required) {
    if (result.generation == 0 || is_renewed(claim.guarantee)) add(claim, false);
  }
  std::ranges::sort(result.assessments, {}, &Assessment::claim);
}

}  // namespace mpid
