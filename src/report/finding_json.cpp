#include "report/finding_json.hpp"

#include <algorithm>

#include "report/json_parts.hpp"

namespace mpid {
namespace {

constexpr std::string_view kFindingSchema = "symcc-finding-v1";

}  // namespace

std::string finding_json(const campaign::Finding& finding, WallTime now) {
  const campaign::Symptom& symptom = finding.symptom;
  return json_line(
      {{"schema", kFindingSchema},
       {"time", unix_time(now)},
       {"host", finding.host},
       {"kind", type_of(symptom.kind).name},
       {"cause", symptom.cause},
       {"input", finding.input.hex()},
       {"input_bytes", symptom.input_bytes},
       {"parent", text_or_null(finding.parent ? finding.parent->hex() : "")},
       {"signal", symptom.signal == 0 ? OrderedJson() : OrderedJson(symptom.signal)},
       {"timed_out", symptom.timed_out},
       {"sanitizer_report", text_or_null(symptom.sanitizer_report)},
       {"stderr", symptom.error_tail},
       {"target", finding.target},
       {"working_directory", finding.working_directory},
       {"extension", text_or_null(finding.extension)},
       {"timeout", finding.run_timeout.count()},
       {"memory_limit", finding.memory_limit ? OrderedJson(*finding.memory_limit) : OrderedJson()}});
}

std::optional<campaign::Finding> parse_finding(std::string_view line) try {
  const OrderedJson json = OrderedJson::parse(line);
  const auto text = [&](const char* field) {
    return json.at(field).is_null() ? std::string() : json.at(field).get<std::string>();
  };
  const auto number = [&](const char* field) {
    return json.at(field).is_null() ? std::nullopt : std::optional(json.at(field).get<std::uint64_t>());
  };
  const auto type = std::ranges::find(campaign::kFindingTypes, text("kind"), &campaign::FindingType::name);
  const std::optional<Digest> input = Digest::from_hex(text("input"));
  if (text("schema") != kFindingSchema || type == campaign::kFindingTypes.end() || !input)
    return std::nullopt;
  return campaign::Finding{.input = *input,
                           .parent = Digest::from_hex(text("parent")),
                           .symptom = {.kind = type->kind,
                                       .cause = text("cause"),
                                       .signal = static_cast<int>(number("signal").value_or(0)),
                                       .sanitizer_report = text("sanitizer_report"),
                                       .error_tail = text("stderr"),
                                       .input_bytes = number("input_bytes").value_or(0),
                                       .timed_out = json.at("timed_out").get<bool>()},
                           .host = text("host"),
                           .target = json.at("target").get<std::vector<std::string>>(),
                           .working_directory = text("working_directory"),
                           .extension = text("extension"),
                           .run_timeout = Seconds(json.at("timeout").get<double>()),
                           .memory_limit = number("memory_limit")};
} catch (const OrderedJson::exception&) {
  return std::nullopt;
}

}  // namespace mpid
