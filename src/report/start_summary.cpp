#include "report/start_summary.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "report/json_parts.hpp"
#include "report/record_json.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

using Json = nlohmann::json;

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

void read_last_proof(const Json& record, StartSummary& start) {
  start.verified = record.at("cluster_lock_verified");
  if (const auto time = nullable<double>(record, "last_proved_at")) start.last_proved_at = Seconds(*time);
}

/// Reads the fields that progress records and verdicts have in common.
void read_summary(const Json& record, StartSummary& start) {
  read_last_proof(record, start);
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
  if (record.contains("undecided")) start.renewals->undecided = nullable<std::uint64_t>(record, "undecided");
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
    std::set<std::string> names;
    for (const auto& [name, boot_id] : hosts) names.insert(name);
    start.hosts = hosts.size();
    start.host_names = host_ranges({names.begin(), names.end()});
    start.started_at = seconds_in(record, "time");
    start.on_own_host = hosts.contains(own_host);
  }
  if (!record.at("passed").get<bool>()) {
    start.proof_failed = true;
    read_cause(record.at("errors"), start);
    return;
  }
  start.generation = record.at("generation").get<Generation>();
  start.last_generation_at = seconds_in(record, "time");
  if (record.at("transcript").is_null() && !start.verified) return;  // One host, and no witness.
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

void read_witness(const Json& record, StartSummary& start) {
  if (record.at("outcome") == name(Outcome::kHolds)) start.witness = record.at("witness").at("host");
  if (const Json& renewals = record.at("renewals"); !renewals.is_null()) read_metrics(renewals, start);
}

void read_recap(const Json& record, StartSummary& start) {
  start.directory = record.at("directory");
  start.batch_job_id = nullable<std::string>(record, "batch_job_id").value_or("");
  start.hosts = record.at("hosts");
  start.host_names = record.at("host_names");
  start.started_at = seconds_in(record, "started_at");
  read_cause(record.at("errors"), start);
  start.witness = nullable<std::string>(record, "witness_host").value_or("");
  start.generation = nullable<Generation>(record, "generation");
  start.proof_failed = record.at("proof_failed");
  start.synthetic = record.at("synthetic_topology");
  start.data_coherent = nullable<bool>(record, "data_coherent");
  start.proof_seconds = record.at("proof_seconds").get<std::vector<double>>();
  start.proof_seconds.resize(std::min(start.proof_seconds.size(), StartSummary::kProofTimesKept));
  read_last_proof(record, start);
  if (const Json& renewals = record.at("renewals"); !renewals.is_null()) read_metrics(renewals, start);
}

}  // namespace

void read_record(const Json& record, const HostKey& own_host, StartSummary& start) {
  const std::string schema = record.at("schema");
  if (schema == kMetricsSchema) return read_metrics(record, start);
  start.last_heard_at = seconds_in(record, "time");
  start.epoch = record.value("epoch", start.epoch);
  if (schema == kQualificationSchema) {
    read_qualification(record, own_host, start);
  } else if (schema == kProgressSchema) {
    read_summary(record, start);
  } else if (schema == kWitnessSchema) {
    read_witness(record, start);
  } else if (schema == kGuidanceSchema) {
    read_guidance(record, start);
  } else if (schema == kRecapSchema) {
    read_recap(record, start);
  } else if (schema == kVerdictSchema) {
    read_verdict(record, start);
  } else if (schema != kGuaranteesSchema && schema != kCampaignSchema) {
    start.unknown_schema = schema;
  }
}

std::string recap_json(const StartSummary& start) {
  OrderedJson errors = OrderedJson::array();
  if (const auto& cause = start.cause) {
    errors.push_back({{"category", cause->category},
                      {"generation", cause->generation},
                      {"host", text_or_null(cause->host)},
                      {"lock_kind", text_or_null(cause->lock_kind)},
                      {"detail", cause->detail},
                      {"hint", cause->hint}});
  }
  return json_line({{"schema", kRecapSchema},
                    {"time", start.last_heard_at.count()},
                    {"start_id", start.id},
                    {"epoch", start.epoch},
                    {"directory", start.directory},
                    {"batch_job_id", text_or_null(start.batch_job_id)},
                    {"hosts", start.hosts},
                    {"host_names", start.host_names},
                    {"started_at", start.started_at.count()},
                    {"witness_host", text_or_null(start.witness)},
                    {"generation", or_null(start.generation)},
                    {"proof_failed", start.proof_failed},
                    {"last_proved_at", seconds_or_null(start.last_proved_at)},
                    {"cluster_lock_verified", start.verified},
                    {"synthetic_topology", start.synthetic},
                    {"data_coherent", or_null(start.data_coherent)},
                    {"proof_seconds", start.proof_seconds},
                    {"renewals", or_null(start.renewals, renewals_json)},
                    {"errors", errors}});
}

}  // namespace mpid
