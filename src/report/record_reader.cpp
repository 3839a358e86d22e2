#include "report/record_reader.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/record_json.hpp"

namespace mpid {
namespace {

using Json = nlohmann::json;

/// Whether the text nests no deeper than a record may. Each level would cost the parser forty times its size,
/// and the parser's own way to limit that takes quadratic time.
bool is_shallow(std::string_view text) {
  constexpr int kDeepest = 16;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() && depth <= kDeepest; ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') quoted = !quoted;
    if (!quoted && (letter == '{' || letter == '[')) ++depth;
    if (!quoted && (letter == '}' || letter == ']')) --depth;
  }
  return depth <= kDeepest;
}

/// The JSON object at the end of a line. A launcher's label or a torn earlier write may precede it.
Json trailing_object(std::string_view line) {
  constexpr int kMostTries = 64;
  std::size_t at = line.find(R"({")");
  for (int tries = 0; at != std::string_view::npos && tries < kMostTries; ++tries) {
    Json json = is_shallow(line.substr(at)) ? Json::parse(line.substr(at), nullptr, false) : Json();
    if (json.is_object()) return json;
    at = line.find(R"({"schema")", at + 1);
  }
  return {};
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

void RecordReader::take_record(const Json& record) {
  const std::string schema = record.value("schema", "");
  if (schema == kMetricsSchema) return take_metrics(record);
  if (!schema.starts_with("symcc-") || !record.contains("start_id") || !record.contains("time")) return;
  const std::string id = record.at("start_id");
  const auto known = by_id_.find(id);
  // A copy, so that a damaged record changes nothing.
  StartSummary next = known != by_id_.end() ? known->second->summary : StartSummary{.id = id};
  read_record(record, own_host_, next);
  if (known == by_id_.end()) add_start(id);
  const auto start = by_id_.at(id);
  *start = {std::move(next), start->start_up_record, ++records_, schema == kQualificationSchema};
  if (record.contains("members")) start->start_up_record = records_;
  last_heard_ = &*start;
  if (schema != kRecapSchema || start->start_up_record > 0) return;
  // The recaps of several jobs come in any order.
  const auto began_later = [&](const Start& other) {
    return other.summary.started_at > start->summary.started_at;
  };
  starts_.splice(std::ranges::find_if(starts_, began_later), starts_, start);
}

// Such a record has no start id. It follows its qualification, though another job's may come between them.
void RecordReader::take_metrics(const Json& record) {
  if (last_heard_ == nullptr) return;
  const bool failed = record.at("failures") > 0;
  const auto fits = [&](const Start& start) {
    return start.awaits_metrics && start.summary.proof_failed == failed && start.summary.hosts != 1;
  };
  Start* owner = last_heard_;
  if (!fits(*owner)) {
    for (Start& start : starts_) {
      if (fits(start) && (!fits(*owner) || start.last_record > owner->last_record)) owner = &start;
    }
  }
  read_record(record, own_host_, owner->summary);
  owner->awaits_metrics = false;
}

void RecordReader::add_start(const std::string& id) {
  if (starts_.size() == kStartsKept) {
    auto oldest = std::ranges::find_if(starts_, [](const Start& each) {
      return each.summary.ending && each.summary.ending->exit_code == 0;
    });
    if (oldest == starts_.end()) oldest = starts_.begin();
    by_id_.erase(oldest->summary.id);
    starts_.erase(oldest);
    ++forgotten_;
  }
  by_id_[id] = starts_.emplace(starts_.end());
}

}  // namespace mpid
