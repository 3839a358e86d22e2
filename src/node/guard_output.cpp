#include "node/guard_output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <future>
#include <memory>

#include "report/wording.hpp"
#include "storage/record_file.hpp"

namespace mpid {
namespace {

/// Runs `job` after all that the lane has been given. None if its result does not come in time.
template <typename Job>
auto within(Seconds patience, Lane& lane, Job job) -> std::optional<decltype(job())> {
  const auto task = std::make_shared<std::packaged_task<decltype(job())()>>(job);
  auto result = task->get_future();
  lane.submit([task] { (*task)(); });
  if (result.wait_for(patience) != std::future_status::ready) return std::nullopt;
  return result.get();
}

bool drained(Lane& lane) {
  return within(Seconds(3), lane, [] { return Done{}; }).has_value();
}

}  // namespace

std::optional<std::string> GuardOutput::open_records(Seconds patience) {
  if (path_.empty()) return std::nullopt;
  auto file = within(patience, records_, [this] { return open_record_file(path_); });
  if (!file) return fmt::format("open({}) did not return within {}", path_, duration_text(patience));
  if (!*file) return file->error().text();
  file_ = std::move(**file);
  return std::nullopt;
}

void GuardOutput::append_records(std::string lines) {
  constexpr std::size_t kLargestBacklog = std::size_t{16} << 20U;
  if (file_.get() < 0 || lines.empty()) return;
  if (backlog_ > kLargestBacklog) return lose_records(path_ + " takes no more");
  backlog_ += lines.size();
  records_.submit([this, lines = std::move(lines)] {
    // The sync makes a network file system show the records to `status` on another host.
    const Io<Done> written = write_all(file_.get(), path_, lines);
    if (!written) lose_records(written.error().text());
    if ((backlog_ -= lines.size()) == 0) fdatasync(file_.get());
  });
}

void GuardOutput::lose_records(const std::string& reason) {
  std::call_once(warned_, [&] { say(LogLevel::kWarn, "records are being lost: " + reason); });
}

void GuardOutput::say(LogLevel level, const std::string& text) {
  if (level < level_) return;
  messages_.submit([line = fmt::format("symcc-mpid guard: {}\n", printable(text))] {
    static_cast<void>(write_all(STDERR_FILENO, "standard error", line));
  });
}

void GuardOutput::close(LogLevel level, const std::string& text) {
  if (file_.get() >= 0 && !drained(records_)) lose_records(path_ + " takes no more");
  say(level, text);
  drained(messages_);
}

}  // namespace mpid
