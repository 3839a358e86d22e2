#include "report/record_stream.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "report/record_json.hpp"

namespace mpid {
namespace {

constexpr std::array kRoutineSchemas{kMetricsSchema,    kQualificationSchema, kProgressSchema,
                                     kGuaranteesSchema, kGuidanceSchema,      kWitnessSchema};

/// A line's schema, found without parsing. None for a line that must always
/// be parsed, such as a start-up proof or a failure.
std::optional<std::string_view> routine_schema(std::string_view line) {
  constexpr std::size_t kLongestRoutine = 2048;
  constexpr std::string_view kOpening = R"({"schema":")";
  const std::size_t opening = line.find(kOpening);
  if (line.size() > kLongestRoutine || opening == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(opening + kOpening.size());
  for (const std::string_view schema : kRoutineSchemas) {
    if (!rest.starts_with(schema)) continue;
    const bool special = rest.find(kOpening) != std::string_view::npos ||
                         rest.find(R"("members":)") != std::string_view::npos ||
                         rest.find(R"("errors":[{)") != std::string_view::npos;
    return special ? std::nullopt : std::optional(schema);
  }
  return std::nullopt;
}

/// A start's first record gives its place among the others, and stale data may show in one generation only.
bool may_be_the_only_news(std::string_view line, const StartSummary* start) {
  return start == nullptr || (start->data_coherent.value_or(true) &&
                              line.find(R"("data_coherent":false)") != std::string_view::npos);
}

}  // namespace

void RecordStream::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    // A progress bar ends its lines with CR alone.
    const std::size_t end =
        std::find_if(bytes.begin(), bytes.end(), [](char c) { return c == '\n' || c == '\r'; }) -
        bytes.begin();
    overlong_ |= partial_.size() + end > kLongestRecord;
    if (!overlong_) partial_ += bytes.substr(0, end);
    if (end == bytes.size()) return;
    finish();
    bytes.remove_prefix(end + 1);
  }
}

void RecordStream::finish() {
  if (!std::exchange(overlong_, false)) take_line(partial_);
  partial_.clear();
}

const RecordReader& RecordStream::records() {
  advance_queue(0);
  return reader_;
}

void RecordStream::take_line(std::string_view line) {
  constexpr std::size_t kQueueLength = 512;
  if (line.find(R"("symcc-)") == std::string_view::npos) return;
  constexpr std::size_t kLongestId = 64;
  constexpr std::string_view kStartId = R"("start_id":")";
  if (const std::size_t at = line.find(kStartId); at != std::string_view::npos) {
    const std::string_view rest = line.substr(at + kStartId.size(), kLongestId);
    start_id_ = rest.substr(0, rest.find('"'));
  }
  if (const auto schema = routine_schema(line)) {
    queue_.push_back({{*schema, start_id_}, std::string(line)});
    ++deferred_of_kind_[queue_.back().kind];
    advance_queue(kQueueLength);
  } else {
    advance_queue(0);
    reader_.read(line);
  }
}

void RecordStream::advance_queue(std::size_t length) {
  for (; queue_.size() > length; queue_.pop_front()) {
    const DeferredRecord& oldest = queue_.front();
    const auto later = deferred_of_kind_.find(oldest.kind);
    const bool superseded = --later->second >= 2 * StartSummary::kProofTimesKept;
    if (later->second == 0) deferred_of_kind_.erase(later);
    if (!superseded || may_be_the_only_news(oldest.line, reader_.find(oldest.kind.second)))
      reader_.read(oldest.line);
  }
}

}  // namespace mpid
