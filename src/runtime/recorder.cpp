#include "runtime/recorder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "os/record_file.hpp"

namespace mpid {
namespace {

constexpr std::string_view kStandardOutput = "standard output";
/// No keepalive goes out meanwhile, so all waits together stay below the silence that other ranks tolerate.
constexpr Seconds kLongestWaitForVerdict{10};
constexpr Seconds kDrainTime{2};

}  // namespace

Error stuck(const BlockingWorker& worker, Seconds limit) {
  return {.category = Category::kTimeout,
          .detail = fmt::format("after {:g} s, rank 0 is stuck in {}", limit.count(), worker.stall().call)};
}

Recorder::Recorder(ReportContext context, std::string path, Seconds timeout, Log& log)
    : reporter_(std::move(context)), path_(std::move(path)), timeout_(timeout), log_(log) {
  if (!path_.empty()) submit([this] { return file_.open(); });
}

void Recorder::submit(std::function<Io<Done>()> call) {
  worker_.submit([this, call = std::move(call)] {
    if (const Io<Done> done = failed_ ? Done{} : call(); !done) {
      failure_ = done.error();
      failed_ = true;
    }
  });
}

void Recorder::follow_rotation() {
  if (!path_.empty() && !broken_ && file_.look_due()) submit([this] { return file_.follow_rotation(); });
}

void Recorder::emit(const Record& record) {
  Rendered rendered = reporter_.render(record, std::chrono::system_clock::now());
  if (!broken_) write(rendered.record);
  show(std::move(rendered));
}

void Recorder::write(const std::string& line) {
  if (line.empty()) return;
  submit([this, text = line + '\n'] {
    return path_.empty() ? write_all(STDOUT_FILENO, kStandardOutput, text) : file_.append(text);
  });
}

void Recorder::show(Rendered rendered) {
  log_.write_verbatim(std::move(rendered.table));
  for (LogLine& line : rendered.lines) log_.write(std::move(line));
}

Result<Done> Recorder::check(Seconds limit) {
  if (broken_ || (!failed_ && worker_.stall().length < limit)) return Done{};
  broken_ = true;
  Error error = failed_ ? failure_.as(Category::kIoError) : stuck(worker_, limit);
  error.detail = "the records cannot be written: " + error.detail;
  return error;
}

Result<Done> Recorder::flush(Seconds limit) {
  if (!broken_) worker_.drain(limit);
  return check(limit);
}

int Recorder::write_verdict(Verdict verdict) {
  const auto flushed = [&] {
    const Result<Done> written = flush(std::min(timeout_, kLongestWaitForVerdict));
    if (!written) verdict.add_late_failure(written.error());
    return static_cast<bool>(written);
  };
  // Earlier records go first: a verdict that waited behind a stuck one might come out later, and be untrue.
  flushed();
  Rendered rendered = reporter_.render(verdict, std::chrono::system_clock::now());
  if (!broken_) {
    write(rendered.record);
    // A network file system may report a failed write only when the file is closed.
    submit([this] { return file_.descriptor().close(); });
    if (!flushed()) rendered = reporter_.render(verdict, std::chrono::system_clock::now());
  }
  if (broken_ && !path_.empty()) {
    last_resort_.call_within(kDrainTime, [text = rendered.record + '\n'] {
      return write_all(STDOUT_FILENO, kStandardOutput, text);
    });
  }
  show(std::move(rendered));
  if (!broken_ || !path_.empty()) wait_until_read(STDOUT_FILENO, kDrainTime);
  log_.drain();
  return verdict.exit_code;
}

}  // namespace mpid
