#include "report/history.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "report/record_json.hpp"

namespace mpid {
namespace {

using Json = nlohmann::json;

constexpr std::array kRoutineSchemas{kMetricsSchema, kQualificationSchema, kProgressSchema};

/// Which of the routine records a line looks like, by the way that this program writes them.
std::optional<std::size_t> routine_kind(std::string_view line) {
  constexpr std::size_t kLongestRoutine = 2048;
  constexpr std::string_view kOpening = R"({"schema":")";
  const std::size_t opening = line.find(kOpening);
  if (line.size() > kLongestRoutine || opening == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(opening + kOpening.size());
  for (std::size_t kind = 0; kind < kRoutineSchemas.size(); ++kind) {
    if (!rest.starts_with(kRoutineSchemas.at(kind))) continue;
    const bool special = rest.find(kOpening) != std::string_view::npos ||
                         rest.find(R"("members":)") != std::string_view::npos ||
                         rest.find(R"("passed":false)") != std::string_view::npos;
    return special ? std::nullopt : std::optional(kind);
  }
  return std::nullopt;
}

/// The object that ends a line. Before it may stand a launcher's label, or the torn end of an earlier write.
Json closing_object(std::string_view line) {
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

void read_cause(const Json& errors, Start& start) {
  if (errors.empty()) return;
  const Json& error = errors.at(0);
  start.cause = {.category = error.at("category"),
                 .lock_kind = nullable<std::string>(error, "lock_kind").value_or(""),
                 .host = nullable<std::string>(error, "host").value_or(""),
                 .generation = nullable<Generation>(error, "generation").value_or(0),
                 .detail = error.at("detail"),
                 .hint = error.at("hint")};
}

/// What progress records and verdicts share.
void read_summary(const Json& record, Start& start) {
  start.verified = record.at("cluster_lock_verified");
  if (const auto time = nullable<double>(record, "last_proved_at")) start.last_proved_at = Seconds(*time);
  const Json& work = record.at("work");
  if (work.is_null()) return;
  start.work.emplace();
  for (const auto& [field, count] : kWorkFields) *start.work.*count = work.at(field);
  start.runs_per_second = work.value("runs_per_second", 0.0);
}

void read_metrics(const Json& record, Start& start) {
  start.renewals = {.maximum_interval = seconds_in(record, "maximum_interval"),
                    .next_interval = seconds_in(record, "next_scheduled_interval"),
                    .timeout = seconds_in(record, "timeout"),
                    .successes = record.at("successes"),
                    .failures = record.at("failures")};
  start.proof_failed |= start.renewals->failures > 0;
}

void read_qualification(const Json& record, Start& start) {
  start.verified = record.at("cluster_lock_verified");
  start.synthetic = record.at("synthetic_topology");
  if (start.data_coherent.value_or(true)) start.data_coherent = nullable<bool>(record, "data_coherent");
  if (record.contains("members")) {
    start.directory = record.at("directory");
    start.batch_job_id = nullable<std::string>(record, "batch_job_id").value_or("");
    std::set<std::pair<std::string, std::string>> hosts;
    for (const Json& member : record.at("members")) hosts.emplace(member.at("host"), member.at("boot_id"));
    start.hosts = hosts.size();
  }
  if (!record.at("passed").get<bool>()) {
    start.proof_failed = true;
    read_cause(record.at("errors"), start);
    return;
  }
  start.generation = record.at("generation").get<Generation>();
  if (record.at("transcript").is_null()) return;  // One host has no litmus.
  start.last_proved_at = seconds_in(record, "time");
  if (start.proof_seconds.size() == Start::kProofTimesKept)
    start.proof_seconds.erase(start.proof_seconds.begin());
  start.proof_seconds.push_back(record.at("elapsed"));
}

void read_verdict(const Json& record, Start& start) {
  read_summary(record, start);
  read_cause(record.at("errors"), start);
  start.synthetic = record.at("synthetic_topology");
  start.hosts = record.at("hosts");
  start.ending = {.exit_code = record.at("exit_code"), .stop_reason = record.at("stop_reason")};
}

void read_stamped(const Json& record, const std::string& schema, Start& start) {
  start.last_heard_at = seconds_in(record, "time");
  start.epoch = record.value("epoch", start.epoch);
  if (schema == kQualificationSchema) {
    read_qualification(record, start);
  } else if (schema == kProgressSchema) {
    read_summary(record, start);
  } else if (schema == kVerdictSchema) {
    read_verdict(record, start);
  } else {
    start.unknown_schema = schema;
  }
}

}  // namespace

void History::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    // A progress bar ends its lines with CR alone.
    const std::size_t end =
        std::find_if(bytes.begin(), bytes.end(), [](char c) { return c == '\n' || c == '\r'; }) -
        bytes.begin();
    overlong_ |= partial_.size() + end > kLongestLine;
    if (!overlong_) partial_ += bytes.substr(0, end);
    if (end == bytes.size()) return;
    finish();
    bytes.remove_prefix(end + 1);
  }
}

void History::finish() {
  if (!std::exchange(overlong_, false)) take_line(partial_);
  partial_.clear();
}

const std::optional<Start>& History::last_start() {
  advance_queue(0);
  return start_;
}

void History::take_line(std::string_view line) {
  constexpr std::size_t kQueueLength = 512;
  if (line.find(R"("symcc-)") == std::string_view::npos) return;
  if (const auto kind = routine_kind(line)) {
    queue_.push_back({*kind, std::string(line)});
    ++waiting_of_kind_.at(*kind);
    advance_queue(kQueueLength);
  } else {
    advance_queue(0);
    read_record(line);
  }
}

void History::advance_queue(std::size_t length) {
  for (; queue_.size() > length; queue_.pop_front()) {
    const Waiting& oldest = queue_.front();
    const bool superseded = --waiting_of_kind_.at(oldest.kind) >= 2 * Start::kProofTimesKept;
    // Stale data may show in one generation only, and is worth remembering.
    const bool news = start_ && start_->data_coherent.value_or(true) &&
                      oldest.line.find(R"("data_coherent":false)") != std::string::npos;
    if (!superseded || news) read_record(oldest.line);
  }
}

void History::read_record(std::string_view line) {
  try {
    const Json record = closing_object(line);
    if (record.is_object()) return take_record(record);
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): a field is missing or mistyped.
  }
  if (line.find(R"({"schema":"symcc-)") != std::string_view::npos) ++damaged_;
}

void History::take_record(const nlohmann::json& record) {
  constexpr std::size_t kIdsKept = 64;
  const std::string schema = record.value("schema", "");
  if (schema == kMetricsSchema) {
    // It names no start, and belongs to the record before it.
    if (start_ && last_record_is_ours_) read_metrics(record, *start_);
    return;
  }
  if (!schema.starts_with("symcc-") || !record.contains("start_id") || !record.contains("time")) return;
  const std::string id = record.at("start_id");
  // An earlier start may still be writing.
  last_record_is_ours_ = std::find(earlier_ids_.begin(), earlier_ids_.end(), id) == earlier_ids_.end();
  if (!last_record_is_ours_) return;

  Start next = start_ && start_->id == id ? *start_ : Start{.id = id};
  read_stamped(record, schema, next);
  if (start_ && start_->id != id) earlier_ids_.push_back(start_->id);
  if (earlier_ids_.size() > kIdsKept) earlier_ids_.pop_front();
  start_ = std::move(next);
}

}  // namespace mpid
