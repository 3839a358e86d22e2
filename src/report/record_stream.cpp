#include "report/record_stream.hpp"

#include <algorithm>
#include <utility>

#include "report/record_json.hpp"

namespace mpid {
namespace {

constexpr std::array kRoutineSchemas{kMetricsSchema, kQualificationSchema, kProgressSchema, kGuaranteesSchema,
                                     kGuidanceSchema};

/// The index in kRoutineSchemas of a line's schema, found without parsing. None for a line that must always
/// be parsed, such as a start-up proof or a failure.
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

const std::optional<StartSummary>& RecordStream::last_start() {
  advance_queue(0);
  return reader_.last_start();
}

void RecordStream::take_line(std::string_view line) {
  constexpr std::size_t kQueueLength = 512;
  if (line.find(R"("symcc-)") == std::string_view::npos) return;
  if (const auto kind = routine_kind(line)) {
    queue_.push_back({*kind, std::string(line)});
    ++deferred_of_kind_.at(*kind);
    advance_queue(kQueueLength);
  } else {
    advance_queue(0);
    reader_.read(line);
  }
}

void RecordStream::advance_queue(std::size_t length) {
  for (; queue_.size() > length; queue_.pop_front()) {
    const DeferredRecord& oldest = queue_.front();
    const bool superseded = --deferred_of_kind_.at(oldest.kind) >= 2 * StartSummary::kProofTimesKept;
    // Stale data may show in one generation only, so the first record of it is never skipped.
    const bool first_stale = reader_.last_start() && reader_.last_start()->data_coherent.value_or(true) &&
                             oldest.line.find(R"("data_coherent":false)") != std::string::npos;
    if (!superseded || first_stale) reader_.read(oldest.line);
  }
}

}  // namespace mpid
