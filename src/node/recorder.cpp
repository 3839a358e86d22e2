#include "node/recorder.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "storage/record_file.hpp"

namespace mpid {
namespace {

constexpr std::string_view kStandardOutput = "standard output";
/// No keepalive goes out meanwhile, so all waits together stay below the silence that other ranks tolerate.
constexpr Seconds kLongestWaitForVerdict{10};
constexpr Seconds kDrainTime{2};

}  // namespace

Recorder::Recorder(ReportContext context, std::string path, Seconds patience, Log& log)
    : reporter_(std::move(context)), path_(std::move(path)), patience_(patience), log_(log) {
  if (path_.empty()) return;
  outlet_.submit([this]() -> Io<Done> {
    auto opened = open_record_file(path_);
    if (!opened) return opened.error();
    file_ = std::move(*opened);
    return Done{};
  });
}

void Recorder::emit(const Record& record) {
  Report report = reporter_.report(record, std::chrono::system_clock::now());
  if (!broken_) write(report.record);
  tell(std::move(report));
}

void Recorder::write(const std::string& line) {
  outlet_.submit([this, text = line + '\n'] {
    return path_.empty() ? write_all(STDOUT_FILENO, kStandardOutput, text)
                         : write_all(file_.get(), path_, text);
  });
}

void Recorder::tell(Report report) {
  log_.exhibit(std::move(report.exhibit));
  for (LogLine& line : report.lines) log_.write(std::move(line));
}

std::optional<Error> Recorder::take_trouble() {
  if (broken_) return std::nullopt;
  std::optional<Error> trouble = outlet_.trouble(patience_);
  broken_ = trouble.has_value();
  if (trouble) trouble->detail = "the records cannot be written: " + trouble->detail;
  return trouble;
}

std::optional<Error> Recorder::flush(Seconds limit) {
  if (broken_) return std::nullopt;
  if (outlet_.flush(limit)) patience_ = limit;
  return take_trouble();
}

int Recorder::pronounce(Verdict verdict) {
  const Seconds limit = std::min(patience_, kLongestWaitForVerdict);
  const auto amend = [&](std::optional<Error> trouble) {
    if (!trouble) return false;
    trouble->stage = Stage::kShutdown;
    trouble->rank = kRoot;
    verdict.errors.push_back(std::move(*trouble));
    verdict.exit_code = exit_code(verdict.errors.front());
    verdict.stop_reason = StopReason::kFailure;
    verdict.cluster_lock_verified = false;
    return true;
  };
  // Earlier records go first: a verdict that waited behind a stuck one might come out later, and be untrue.
  amend(flush(limit));
  Report report = reporter_.report(verdict, std::chrono::system_clock::now());
  if (!broken_) {
    write(report.record);
    // A network file system may report a failed write only when the file is closed.
    outlet_.submit([this] { return file_.close(); });
    if (amend(flush(limit))) report = reporter_.report(verdict, std::chrono::system_clock::now());
  }
  if (broken_ && !path_.empty()) {
    last_resort_.submit(
        [text = report.record + '\n'] { return write_all(STDOUT_FILENO, kStandardOutput, text); });
    last_resort_.flush(kDrainTime);
  }
  tell(std::move(report));
  if (!broken_ || !path_.empty()) wait_until_read(STDOUT_FILENO, kDrainTime);
  log_.drain();
  return verdict.exit_code;
}

}  // namespace mpid
