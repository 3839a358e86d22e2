#include "runtime/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <unistd.h>

#include "os/record_file.hpp"

namespace mpid {
namespace {

/// Past this many lines that nobody reads, further ones are dropped.
constexpr std::size_t kMaxLogBacklog = 1000;
constexpr Seconds kLogDrainTime{1};

spdlog::level::level_enum spdlog_level(LogLevel level) {
  return static_cast<spdlog::level::level_enum>(level);
}

}  // namespace

Log::Log(LogLevel level, bool colour, const std::string& pattern)
    : logger_(std::make_shared<spdlog::logger>(
          "symcc-mpid", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_st>(
                            colour ? spdlog::color_mode::always : spdlog::color_mode::never))) {
  logger_->set_pattern(pattern);
  logger_->set_level(spdlog_level(level));
}

void Log::write(LogLine line) {
  if (!logger_->should_log(spdlog_level(line.level)) || worker_.backlog() >= kMaxLogBacklog) return;
  worker_.submit([this, line = std::move(line), time = spdlog::log_clock::now()] {
    logger_->log(time, {}, spdlog_level(line.level), line.text);
  });
}

void Log::write_verbatim(std::string text) {
  if (text.empty() || logger_->level() == spdlog::level::off || worker_.backlog() >= kMaxLogBacklog) return;
  worker_.submit(
      [text = std::move(text)] { std::ignore = write_all(STDERR_FILENO, "standard error", text); });
}

bool Log::unread() { return awaits_reader(STDERR_FILENO); }

void Log::drain() {
  if (flush(kLogDrainTime)) wait_until_read(STDERR_FILENO, kLogDrainTime);
}

}  // namespace mpid
