// The report of `audit`, as tables for people or as one symcc-audit-v1 object.
#pragma once

#include "report/record_json.hpp"

namespace mpid {

inline constexpr std::string_view kAuditSchema = "symcc-audit-v1";

/// `folders` are those whose audit has ended. Neither text ends in a line break.
std::string audit_text(const std::vector<FolderAudit>& folders, const ReportContext& context, WallTime now);
std::string audit_json(const std::vector<FolderAudit>& folders, const Verdict& verdict,
                       const ReportContext& context, WallTime now);

}  // namespace mpid
