// Two audits of a system that has not changed differ only in `run`.
#include <map>
#include <set>

#include "report/audit_report.hpp"
#include "report/json_parts.hpp"
#include "report/lock_table.hpp"

namespace mpid {
namespace {

OrderedJson mounts_json(const std::vector<Member>& members) {
  std::map<std::array<std::string, 3>, std::set<std::string>> hosts;
  for (const Member& member : members) {
    if (!member.capability) continue;
    const Mount& mount = member.capability->mount;
    hosts[{mount.type, mount.source, comparable_options(mount.options)}].insert(member.host);
  }
  OrderedJson json = OrderedJson::array();
  for (const auto& [mount, its_hosts] : hosts)
    json.push_back({{"hosts", its_hosts}, {"type", mount[0]}, {"source", mount[1]}, {"options", mount[2]}});
  return json;
}

OrderedJson folder_json(const FolderAudit& folder, const ReportContext& context) {
  std::set<std::string> hosts;
  for (const Member& member : folder.members) hosts.insert(member.host);
  OrderedJson by_kind = OrderedJson::object();
  for (const auto& [claim, outcome, errors, elapsed] : folder.assessments) {
    if (claim.kind)
      by_kind[std::string(name(*claim.kind))][std::string(name(claim.guarantee))] = name(outcome);
  }
  return {{"directory", context.audited.at(folder.folder)},
          {"passed", folder.errors.empty()},
          {"hosts", hosts},
          {"faulty_hosts", folder.faulty_hosts},
          {"mounts", mounts_json(folder.members)},
          {"guarantees", guarantees_json(folder.assessments, context.locks)},
          {"by_lock_kind", by_kind},
          {"applications", applications_json(all_applications(), folder.assessments)}};
}

OrderedJson folder_run_json(const FolderAudit& folder, const ReportContext& context) {
  OrderedJson durations = OrderedJson::object();
  for (const Assessment& assessment : folder.assessments) {
    if (assessment.elapsed > Seconds{0}) durations[describe(assessment.claim)] = assessment.elapsed.count();
  }
  const std::string& directory = context.audited.at(folder.folder);
  return {{"directory", directory},
          {"elapsed", folder.elapsed.count()},
          {"durations", durations},
          {"findings", findings_json(folder.assessments, {directory, folder.members})}};
}

}  // namespace

std::string audit_json(const std::vector<FolderAudit>& folders, const Verdict& verdict,
                       const ReportContext& context, WallTime now) {
  OrderedJson results = OrderedJson::array();
  OrderedJson runs = OrderedJson::array();
  for (const FolderAudit& folder : folders) {
    results.push_back(folder_json(folder, context));
    runs.push_back(folder_run_json(folder, context));
  }
  const OrderedJson run{
      {"time", unix_time(now)},
      {"version", context.version},
      {"batch_job_id", text_or_null(context.batch_job_id)},
      {"cause", verdict.errors.empty() ? OrderedJson() : OrderedJson(verdict.errors.front().detail)},
      {"folders", runs}};
  return json_line({{"schema", kAuditSchema},
                    {"exit_code", verdict.exit_code},
                    {"complete", !folders.empty() && folders.size() == context.audited.size()},
                    {"folders", results},
                    {"run", run}});
}

}  // namespace mpid
