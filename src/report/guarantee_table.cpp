#include "report/guarantee_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/findings.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

Styled outcome_cell(std::string_view text, Outcome outcome) {
  constexpr std::array kTones{Tone::kGood, Tone::kDoubtful, Tone::kBad};
  return {std::string(text), kTones.at(static_cast<std::size_t>(outcome))};
}

bool is_assessed(Guarantee guarantee, const std::vector<Assessment>& assessments) {
  return std::ranges::any_of(assessments,
                             [&](const Assessment& each) { return each.claim.guarantee == guarantee; });
}

}  // namespace

std::string guarantee_table(const std::vector<Assessment>& assessments, const std::vector<LockKind>& locks,
                            bool colour) {
  std::set<LockKind> kinds;
  for (const Assessment& assessment : assessments) {
    if (assessment.claim.kind) kinds.insert(*assessment.claim.kind);
  }
  std::vector<std::vector<Styled>> rows{{{"GUARANTEE", Tone::kHeading}, {"RESULT", Tone::kHeading}}};
  for (const LockKind kind : kinds) {
    const bool decides = std::ranges::count(locks, kind) > 0;
    rows.front().push_back(
        {fmt::format("{}{}{}", decides ? "" : "(", name(kind), decides ? "" : ")"), Tone::kHeading});
  }
  for (const GuaranteeEntry& entry : kGuarantees) {
    if (!is_assessed(entry.guarantee, assessments)) continue;
    const Outcome result = outcome_with(entry.guarantee, locks, assessments);
    std::vector<Styled>& row = rows.emplace_back();
    row = {{std::string(entry.name)}, outcome_cell(name(result), result)};
    for (const LockKind kind : entry.locks == LockUse::kNone ? std::set<LockKind>{} : kinds) {
      const auto found = std::ranges::find(assessments, Claim{entry.guarantee, kind}, &Assessment::claim);
      row.push_back(found == assessments.end() ? Styled{"-"}
                                               : outcome_cell(name(found->outcome), found->outcome));
    }
  }
  return columns(rows, colour, "  ") + "\n";
}

std::string safety_table(const std::vector<Application>& applications,
                         const std::vector<Assessment>& assessments, bool colour) {
  std::vector<std::vector<Styled>> rows{{{"APPLICATION", Tone::kHeading}, {"VERDICT", Tone::kHeading}}};
  for (const Application application : applications) {
    const Outcome outcome = outcome_of(claims_of(application), assessments);
    rows.push_back({{std::string(name(application))}, outcome_cell(safety(outcome), outcome)});
    if (outcome != Outcome::kHolds) rows.back().push_back({obstacles_text(application, assessments)});
  }
  return columns(rows, colour, "  ") + "\n";
}

std::string check_guarantees(const std::vector<Assessment>& assessments, const std::vector<LockKind>& locks,
                             const std::vector<Application>& applications, bool colour) {
  std::vector<Assessment> trials = assessments;
  std::erase_if(trials, [](const Assessment& each) { return each.claim.guarantee <= Guarantee::kExclusion; });
  std::vector<std::string> untested;
  for (const GuaranteeEntry& entry : kGuarantees) {
    if (entry.guarantee > Guarantee::kExclusion && !is_assessed(entry.guarantee, trials))
      untested.emplace_back(entry.name);
  }
  std::string text = trials.empty() ? "" : guarantee_table(trials, locks, colour);
  if (!applications.empty()) text += safety_table(applications, assessments, colour);
  if (untested.empty()) return text;
  return text + fmt::format("  Not tested: {}.\n  {}\n\n", listed(untested),
                            applications.empty() ? "Working locks alone do not make an application safe. "
                                                   "Name yours with --for, or run `symcc-mpid audit`."
                                                 : "`symcc-mpid audit` tests them all.");
}

}  // namespace mpid
