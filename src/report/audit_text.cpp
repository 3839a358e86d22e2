#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "report/audit_report.hpp"
#include "report/findings.hpp"
#include "report/guarantee_table.hpp"
#include "report/lock_table.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

/// The same fault with another kind of lock is left out, unless its cure differs.
std::string causes_and_cures(const FolderAudit& folder, const HintContext& hints) {
  std::string text;
  std::set<std::pair<Guarantee, std::string>> told;
  for (const GuaranteeFinding& finding : findings_of(folder.assessments)) {
    const auto& [claim, example, hosts] = finding;
    const bool waived =
        example.category == Category::kSingleHost && std::ranges::count(folder.errors, example) == 0;
    const std::string cure = cure_for(finding, hints);
    if (waived || !told.emplace(claim.guarantee, cure).second) continue;
    const std::string kind = claim.kind ? std::string(name(*claim.kind)) : "";
    text += fmt::format("  cause: {}\n   cure: {}\n\n",
                        printable(cause_text(name(example.category), example.guarantee ? "" : kind,
                                             host_ranges(hosts), 0, example.detail)),
                        printable(cure));
  }
  return text;
}

}  // namespace

std::string audit_text(const std::vector<FolderAudit>& folders, const ReportContext& context, WallTime now) {
  if (folders.empty()) return "";
  std::string text = fmt::format("Audit of {:%F %R} UTC, by symcc-mpid {}\n\n",
                                 fmt::gmtime(std::chrono::system_clock::to_time_t(now)), context.version);
  for (const FolderAudit& folder : folders) {
    const std::string& directory = context.audited.at(folder.folder);
    text += paint({directory, Tone::kHeading}, context.colour) + "\n\n" +
            mount_table(folder.members, context.colour) +
            guarantee_table(folder.assessments, context.locks, context.colour) +
            safety_table(all_applications(), folder.assessments, context.colour);
    if (!folder.faulty_hosts.empty())
      text += fmt::format("  Faulty hosts: {}\n\n",
                          paint({host_ranges(folder.faulty_hosts), Tone::kBad}, context.colour));
    text += causes_and_cures(folder, {directory, folder.members});
  }
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace mpid
