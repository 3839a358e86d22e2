#include "node/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <unistd.h>

#include <tuple>
#include <utility>

#include "storage/record_file.hpp"

namespace mpid {
namespace {

/// Past this many lines that nobody reads, further ones are dropped.
constexpr std::size_t kMaxBacklog = 1000;
constexpr Seconds kLogDrainTime{1};

}  // namespace

Log::Log(LogLevel level, bool colour)
    : level_(level),
      logger_(std::make_shared<spdlog::logger>(
          "symcc-mpid", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_st>(
                            colour ? spdlog::color_mode::always : spdlog::color_mode::never))) {
  logger_->set_pattern("%Y-%m-%d %H:%M:%S.%e %n %^%l%$: %v");
  logger_->set_level(spdlog::level::trace);
}

void Log::write(LogLine line) {
  if (line.level < level_ || outlet_.backlog() >= kMaxBacklog) return;
  outlet_.submit([logger = logger_, line = std::move(line), time = spdlog::log_clock::now()] {
    logger->log(time, {}, static_cast<spdlog::level::level_enum>(line.level), line.text);
    return Done{};
  });
}

void Log::exhibit(std::string text) {
  if (text.empty() || level_ == LogLevel::kOff) return;
  outlet_.submit([text = std::move(text)] { return write_all(STDERR_FILENO, "standard error", text); });
}

void Log::drain() {
  if (!outlet_.flush(kLogDrainTime)) wait_until_read(STDERR_FILENO, kLogDrainTime);
}

}  // namespace mpid
