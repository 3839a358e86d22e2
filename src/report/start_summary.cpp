#include "report/start_summary.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "report/record_json.hpp"

namespace mpid {
namespace {

using Json = nlohmann::json;

/// The JSON object at the end of a line. A launcher's label or a torn earlier write may precede it.
Json trailing_object(std::string_view line) {
  constexpr int kMostTries = 64;
  constexpr int kDeepest = 16;
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < kDeepest;
  };
  std::size_t at = line.find(R"({")");
  for (int tries = 0; at != std::string_view::npos && tries < kMostTries; ++tries) {
    Json json = Json::parse(line.substr(at), shallow, false);
    if (json.is_object()) return json;
    at = line.find(R"({"schema")", at + 1);
  }
  return {};
}

template <typename Value>
std::optional<Value> nullable(const Json& object, const char* field) {
  const Json& value = object.at(field);
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

Seconds seconds_in(const Json& object, const char* field) { return Seconds(object.at(field).get<double>()); }

void read_cause(const Json& errors, StartSummary& start) {
  if (errors.empty()) return;
  const Json& error = errors.at(0);
  start.cause = {.category = error.at("category"),
                 .lock_kind = nullable<std::string>(error, "lock_kind").value_or(""),
                 .host = nullable<std::string>(error, "host").value_or(""),
                 .generation = nullable<Generation>(error, "generation").value_or(0),
                 .detail = error.at("detail"),
                 .hint = error.at("hint")};
}

/// Reads the fields that progress records and verdicts have in common.
void read_summary(const Json& record, StartSummary& start) {
  start.verified = record.at("cluster_lock_verified");
  if (const auto time = nullable<double>(record, "last_proved_at")) start.last_proved_at = Seconds(*time);
  const Json& work = record.at("work");
  if (work.is_null()) return;
  start.work.emplace();
  for (const auto& [field, count] : kWorkFields) *start.work.*count = work.at(field);
  start.runs_per_second = work.value("runs_per_second", 0.0);
}

void read_metrics(const Json& record, StartSummary& start) {
  start.renewals = {.maximum_interval = seconds_in(record, "maximum_interval"),
                    .next_interval = seconds_in(record, "next_scheduled_interval"),
                    .timeout = seconds_in(record, "timeout"),
                    .successes = record.at("successes"),
                    .failures = record.at("failures")};
  start.proof_failed |= start.renewals->failures > 0;
}

void read_qualification(const Json& record, const HostKey& own_host, StartSummary& start) {
  start.verified = record.at("cluster_lock_verified");
  start.synthetic = record.at("synthetic_topology");
  if (start.data_coherent.value_or(true)) start.data_coherent = nullable<bool>(record, "data_coherent");
  if (record.contains("members")) {
    start.directory = record.at("directory");
    start.batch_job_id = nullable<std::string>(record, "batch_job_id").value_or("");
    std::set<HostKey> hosts;
    for (const Json& member : record.at("members")) hosts.emplace(member.at("host"), member.at("boot_id"));
    start.hosts = hosts.size();
    start.on_own_host = hosts.contains(own_host);
  }
  if (!record.at("passed").get<bool>()) {
    start.proof_failed = true;
    read_cause(record.at("errors"), start);
    return;
  }
  start.generation = record.at("generation").get<Generation>();
  if (record.at("transcript").is_null()) return;  // One host has no litmus.
  start.last_proved_at = seconds_in(record, "time");
  if (start.proof_seconds.size() == StartSummary::kProofTimesKept)
    start.proof_seconds.erase(start.proof_seconds.begin());
  start.proof_seconds.push_back(record.at("elapsed"));
}

void read_guidance(const Json& record, StartSummary& start) {
  if (const Json& coverage = record.at("coverage"); !coverage.is_null()) {
    start.coverage = {.edges = coverage.at("edges"),
                      .features = coverage.at("features"),
                      .edges_over_time = coverage.at("edges_over_time"),
                      .uptime = seconds_in(record, "uptime"),
                      .capped_runs = coverage.at("capped_runs")};
    if (const auto time = nullable<double>(coverage, "last_find_at"))
      start.coverage->last_find_at = Seconds(*time);
  }
  if (const Json& sync = record.at("afl_sync"); !sync.is_null())
    start.afl_sync = {.imported = sync.at("imported"), .exported = sync.at("exported")};
}

void read_verdict(const Json& record, StartSummary& start) {
  read_summary(record, start);
  read_cause(record.at("errors"), start);
  start.synthetic = record.at("synthetic_topology");
  start.hosts = record.at("hosts");
  start.ending = {.exit_code = record.at("exit_code"), .stop_reason = record.at("stop_reason")};
}

void read_stamped(const Json& record, const std::string& schema, const HostKey& own_host,
                  StartSummary& start) {
  start.last_heard_at = seconds_in(record, "time");
  start.epoch = record.value("epoch", start.epoch);
  if (schema == kQualificationSchema) {
    read_qualification(record, own_host, start);
  } else if (schema == kProgressSchema) {
    read_summary(record, start);
  } else if (schema == kGuidanceSchema) {
    read_guidance(record, start);
  } else if (schema == kVerdictSchema) {
    read_verdict(record, start);
  } else if (schema != kGuaranteesSchema && schema != kCampaignSchema) {
    start.unknown_schema = schema;
  }
}

}  // namespace

void RecordReader::read(std::string_view line) {
  try {
    const Json record = trailing_object(line);
    if (record.is_object()) return take_record(record);
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): a field is missing or mistyped.
  }
  if (line.find(R"({"schema":"symcc-)") != std::string_view::npos) ++damaged_;
}

void RecordReader::take_record(const nlohmann::json& record) {
  constexpr std::size_t kIdsKept = 64;
  const std::string schema = record.value("schema", "");
  if (schema == kMetricsSchema) {
    // A metrics record has no start id. It belongs to the same start as the record before it.
    if (start_ && last_record_is_ours_) read_metrics(record, *start_);
    return;
  }
  if (!schema.starts_with("symcc-") || !record.contains("start_id") || !record.contains("time")) return;
  const std::string id = record.at("start_id");
  // An earlier start may still be writing.
  last_record_is_ours_ = std::find(earlier_ids_.begin(), earlier_ids_.end(), id) == earlier_ids_.end();
  if (!last_record_is_ours_) return;

  StartSummary next = start_ && start_->id == id ? *start_ : StartSummary{.id = id};
  read_stamped(record, schema, own_host_, next);
  if (start_ && start_->id != id) earlier_ids_.push_back(start_->id);
  if (earlier_ids_.size() > kIdsKept) earlier_ids_.pop_front();
  start_ = std::move(next);
}

}  // namespace mpid
