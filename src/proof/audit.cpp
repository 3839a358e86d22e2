#include "proof/audit.hpp"

#include <algorithm>
#include <set>

#include "proof/assessment.hpp"

namespace mpid {
namespace {

std::vector<Error> faults_of(const GenerationContext& context, std::optional<LockKind> kind) {
  const auto roster = context.rosters.find(kind);
  return roster == context.rosters.end() ? std::vector<Error>{} : roster->second.faults;
}

/// A claim holds only if it was tried on all hosts. Ranges and shared locks cannot hold where locks do not
/// exclude.
Assessment final_assessment(const GenerationContext& context, const Claim& claim,
                            const std::vector<Assessment>& earlier) {
  const std::vector<Assessment>& tried = context.result.assessments;
  const auto found = std::ranges::find(tried, claim, &Assessment::claim);
  Assessment assessment = found != tried.end() ? *found : Assessment{claim};
  if (claim.guarantee == Guarantee::kExclusion && found == tried.end() &&
      !faults_of(context, claim.kind).empty())
    assessment = assess(claim, faults_of(context, claim.kind));
  if (context.team(claim.kind).size() < context.config.ring.hosts)
    assessment.outcome = std::max(assessment.outcome, Outcome::kUndecided);
  if (claim.guarantee == Guarantee::kByteRanges || claim.guarantee == Guarantee::kSharedLocks)
    assessment.outcome =
        std::max(assessment.outcome, outcome_of({{Guarantee::kExclusion, claim.kind}}, earlier));
  return assessment;
}

/// Those that read stale data from both of their neighbours, or gave it to both where that does not explain
/// it.
std::set<Rank> stale_hosts(const std::vector<Error>& one_way, const std::vector<Error>& other_way) {
  std::set<Rank> stale;
  for (const auto party : {&Error::rank, &Error::other_rank}) {
    const auto parties = [&](const std::vector<Error>& errors) {
      std::set<Rank> ranks;
      for (const Error& error : errors) {
        if (error.category == Category::kStaleData && !stale.contains(error.rank.value()))
          ranks.insert((error.*party).value());
      }
      return ranks;
    };
    std::ranges::set_intersection(parties(one_way), parties(other_way), std::inserter(stale, stale.end()));
  }
  return stale;
}

/// What a mount lacks on all hosts is no host's fault. So beyond the folder and --locks, only a minority is
/// named.
std::vector<std::string> faulty_hosts(const GenerationContext& context,
                                      const std::vector<Assessment>& assessments) {
  std::set<Rank> faulty;
  for (const auto& [claim, outcome, errors, elapsed] : assessments) {
    const bool exclusion = claim.guarantee == Guarantee::kExclusion;
    const bool basic = claim.guarantee == Guarantee::kCrossHost ||
                       (exclusion && std::ranges::count(context.config.kinds, claim.kind) > 0);
    std::set<Rank> named;
    for (const Error& error : errors) {
      if (error.rank && (basic || (exclusion && error.category != Category::kTimeout)))
        named.insert(*error.rank);
    }
    if (context.reversed_trials.contains(claim))
      named = stale_hosts(errors, context.reversed_trials.at(claim));
    const std::size_t tried = context.team(exclusion ? std::nullopt : claim.kind).size();
    if (basic || 2 * named.size() < tried) faulty.merge(named);
  }
  std::set<std::string> hosts;
  for (const Member& member : context.masters) {
    if (faulty.contains(member.rank)) hosts.insert(member.host);
  }
  return {hosts.begin(), hosts.end()};
}

std::vector<Error> unmet_requirements(const ProofConfig& config, const std::vector<Assessment>& assessments) {
  std::vector<Error> errors;
  for (const auto& [claim, outcome, causes, elapsed] : assessments) {
    const bool required =
        claim.guarantee == Guarantee::kCrossHost || std::ranges::count(config.required, claim) > 0 ||
        (claim.guarantee == Guarantee::kExclusion && std::ranges::count(config.kinds, claim.kind) > 0);
    if (!required || outcome == Outcome::kHolds) continue;
    const auto waived = [&](const Error& error) {
      return error.category == Category::kSingleHost && !config.require_cross_host && config.ring.hosts > 1;
    };
    std::ranges::remove_copy_if(causes, std::back_inserter(errors), waived);
    ensure(!errors.empty() || claim.guarantee == Guarantee::kCrossHost,
           "a claim goes untried only after another has failed");
  }
  return errors;
}

}  // namespace

void enrol_hosts(GenerationContext& context) {
  Roster roster{context.team(std::nullopt), context.result.errors};
  std::set<std::optional<Rank>> unfit;
  for (const Error& error : roster.faults) unfit.insert(error.rank);
  std::erase_if(roster.sound, [&](MasterIndex host) { return unfit.contains(context.masters[host].rank); });
  context.rosters[std::nullopt] = std::move(roster);
}

FolderAudit judge_folder(const GenerationContext& context, bool synthetic) {
  const ProofConfig& config = context.config;
  FolderAudit audit{.folder = static_cast<std::uint32_t>(context.generation),
                    .members = context.result.members,
                    .scratch_left = !context.scratch_owners.empty(),
                    .elapsed = context.result.elapsed};
  std::vector<Error> apart = faults_of(context, std::nullopt);
  if (synthetic || config.ring.hosts == 1) apart.push_back(not_cross_host(config));
  audit.assessments.push_back(assess({Guarantee::kCrossHost}, std::move(apart)));
  for (const Claim& claim : all_claims()) {
    if (claim.guarantee != Guarantee::kCrossHost)
      audit.assessments.push_back(final_assessment(context, claim, audit.assessments));
  }
  // Whichever generation a folder is, its audit is a start-up.
  for (Assessment& assessment : audit.assessments) {
    for (Error& error : assessment.errors) {
      error.stage = Stage::kStartup;
      error.generation = 0;
      error = with_consequence(std::move(error), config.applications);
    }
  }
  audit.faulty_hosts = faulty_hosts(context, audit.assessments);
  audit.errors = unmet_requirements(config, audit.assessments);
  return audit;
}

}  // namespace mpid
