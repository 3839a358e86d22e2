#include "report/json_parts.hpp"

#include "report/findings.hpp"

namespace mpid {

double unix_time(WallTime time) {
  return Seconds(std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch())).count();
}

OrderedJson guarantees_json(const std::vector<Assessment>& assessments, const std::vector<LockKind>& locks) {
  OrderedJson json = OrderedJson::object();
  for (const auto& [word, outcome] : outcomes_by_name(assessments, locks))
    json[std::string(word)] = name(outcome);
  return json;
}

OrderedJson applications_json(const std::vector<Application>& applications,
                              const std::vector<Assessment>& assessments) {
  OrderedJson json = OrderedJson::object();
  for (const Application application : applications)
    json[std::string(name(application))] = safety(outcome_of(claims_of(application), assessments));
  return json;
}

OrderedJson findings_json(const std::vector<Assessment>& assessments, const HintContext& hints) {
  OrderedJson json = OrderedJson::array();
  for (const GuaranteeFinding& finding : findings_of(assessments)) {
    const auto& [claim, example, hosts] = finding;
    json.push_back({{"guarantee", name(claim.guarantee)},
                    {"lock_kind", kind_or_null(claim.kind)},
                    {"category", name(example.category)},
                    {"hosts", hosts},
                    {"errno", errno_or_null(example.error_number)},
                    {"detail", example.detail},
                    {"hint", cure_for(finding, hints)}});
  }
  return json;
}

std::string json_line(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson renewals_json(const RecordedRenewals& renewals) {
  return {{"maximum_interval", renewals.maximum_interval.count()},
          {"next_scheduled_interval", renewals.next_interval.count()},
          {"timeout", renewals.timeout.count()},
          {"successes", renewals.successes},
          {"undecided", or_null(renewals.undecided)},
          {"failures", renewals.failures}};
}

}  // namespace mpid
