#include "sim/trace.hpp"

#include <fmt/core.h>

#include <array>

#include "sim/noise.hpp"

namespace mpid::sim {
namespace {

std::string task_text(const Task& task) {
  constexpr std::array kDuties{"make-scratch",  "create",     "hold",    "contend",   "contend-in-child",
                               "control",       "identify",   "release", "reacquire", "retry",
                               "hold-in-child", "kill-child", "close",   "close-all", "remove-scratch"};
  const char* const duty = kDuties.at(static_cast<std::size_t>(task.duty));
  return task.duty == Duty::kMakeScratch ? duty : fmt::format("{} {}", duty, task.file.name());
}

}  // namespace

std::string describe(const Message& message) {
  constexpr std::array kMessages{"summons", "membership", "order",  "findings",  "alarm",
                                 "inquiry", "excuse",     "ruling", "keepalive", "stop request",
                                 "stop",    "farewell",   "leave",  "work"};
  constexpr std::array kSurprises{"granted",  "refused", "unsupported", "missing",
                                  "replaced", "stale",   "failed"};
  std::string text = kMessages.at(message.index());
  if (const Heading* heading = heading_of(message))
    text += fmt::format(" {}.{}", heading->generation, heading->step);
  if (const auto* order = std::get_if<Order>(&message)) {
    for (const Task& task : order->tasks) text += "; " + task_text(task);
  }
  if (const auto* answer = std::get_if<Findings>(&message)) {
    for (const Finding& finding : answer->findings) {
      text += fmt::format("; {}: {}", task_text(finding.task),
                          kSurprises.at(static_cast<std::size_t>(finding.surprise)));
    }
  }
  if (const auto* ruling = std::get_if<Ruling>(&message)) {
    text += fmt::format("; {}", ruling->cause ? name(ruling->cause->category) : "passed");
  }
  return text;
}

}  // namespace mpid::sim
