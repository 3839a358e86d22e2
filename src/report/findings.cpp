#include "report/findings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/wording.hpp"

namespace mpid {

Outcome outcome_with(Guarantee guarantee, const std::vector<LockKind>& locks,
                     const std::vector<Assessment>& assessments) {
  std::vector<Claim> claims = claims_of(guarantee, locks);
  std::erase_if(claims, [&](const Claim& claim) {
    return std::ranges::count(assessments, claim, &Assessment::claim) == 0;
  });
  return claims.empty() ? Outcome::kUndecided : outcome_of(claims, assessments);
}

std::vector<std::pair<std::string_view, Outcome>> outcomes_by_name(const std::vector<Assessment>& assessments,
                                                                   const std::vector<LockKind>& locks) {
  std::vector<std::pair<std::string_view, Outcome>> outcomes;
  for (const auto& [claim, outcome, errors, elapsed] : assessments) {
    if (claim.guarantee == Guarantee::kExclusion) {
      outcomes.emplace_back(name(claim.kind.value()), outcome);
    } else if (outcomes.empty() || outcomes.back().first != name(claim.guarantee)) {
      outcomes.emplace_back(name(claim.guarantee), outcome_with(claim.guarantee, locks, assessments));
    }
  }
  return outcomes;
}

std::vector<GuaranteeFinding> findings_of(const std::vector<Assessment>& assessments) {
  std::vector<GuaranteeFinding> findings;
  for (const Assessment& assessment : assessments) {
    std::map<Category, std::set<std::string>> hosts;
    for (const Error& error : assessment.errors) hosts[error.category].insert(error.host);
    for (const Error& error : assessment.errors) {
      auto entry = hosts.extract(error.category);
      if (!entry) continue;
      entry.mapped().erase("");
      findings.push_back({assessment.claim, error, {entry.mapped().begin(), entry.mapped().end()}});
    }
  }
  return findings;
}

std::string cure_for(const GuaranteeFinding& finding, HintContext context) {
  Error error = finding.example;
  if (finding.hosts.size() > 1 && error.category != Category::kTimeout) {
    std::erase_if(context.members, [&](const Member& member) {
      return !std::ranges::binary_search(finding.hosts, member.host);
    });
    error.rank.reset();
  }
  return hint_for(error, context);
}

std::string obstacles_text(Application application, const std::vector<Assessment>& assessments) {
  const std::vector<Claim> needed = claims_of(application);
  const Outcome worst = outcome_of(needed, assessments);
  std::vector<std::string> obstacles;
  for (const auto& [claim, outcome, errors, elapsed] : assessments) {
    if (outcome == Outcome::kHolds || outcome != worst || std::ranges::count(needed, claim) == 0) continue;
    std::vector<std::string> hosts;
    for (const Error& error : errors) {
      if (!error.host.empty()) hosts.push_back(error.host);
    }
    obstacles.push_back(fmt::format("{} {}{}", describe(claim), verb_for(claim, outcome),
                                    hosts.empty() ? "" : " on " + host_ranges(hosts)));
  }
  return fmt::to_string(fmt::join(obstacles, "; "));
}

}  // namespace mpid
