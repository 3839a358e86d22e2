// The pieces of JSON that the records and the reports of `audit` and `status` have in common.
#pragma once

#include <nlohmann/json.hpp>

#include "proof/applications.hpp"
#include "report/hints.hpp"
#include "report/start_summary.hpp"

namespace mpid {

using OrderedJson = nlohmann::ordered_json;

inline OrderedJson text_or_null(const std::string& text) {
  return text.empty() ? OrderedJson() : OrderedJson(text);
}
inline OrderedJson errno_or_null(int number) { return number == 0 ? OrderedJson() : OrderedJson(number); }
inline OrderedJson kind_or_null(std::optional<LockKind> kind) {
  return kind ? OrderedJson(name(*kind)) : OrderedJson();
}

template <typename Value, typename Convert>
OrderedJson or_null(const std::optional<Value>& value, Convert convert) {
  return value ? OrderedJson(convert(*value)) : OrderedJson();
}

template <typename Value>
OrderedJson or_null(const std::optional<Value>& value) {
  return value ? OrderedJson(*value) : OrderedJson();
}

inline OrderedJson seconds_or_null(std::optional<Seconds> time) {
  return or_null(time, [](Seconds each) { return each.count(); });
}

double unix_time(WallTime time);

/// From each name to "holds", "fails" or "undecided".
OrderedJson guarantees_json(const std::vector<Assessment>& assessments, const std::vector<LockKind>& locks);
/// From each name to "safe", "unsafe" or "undecided".
OrderedJson applications_json(const std::vector<Application>& applications,
                              const std::vector<Assessment>& assessments);
OrderedJson findings_json(const std::vector<Assessment>& assessments, const HintContext& hints);
OrderedJson renewals_json(const RecordedRenewals& renewals);

/// On one line, and always valid UTF-8: a byte that belongs to no character becomes U+FFFD.
std::string json_line(const OrderedJson& json);

}  // namespace mpid
