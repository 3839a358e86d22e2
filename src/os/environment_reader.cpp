#include "os/environment_reader.hpp"

#include <sstream>

#include "os/file.hpp"

namespace mpid {
namespace {

/// After this the next read gets another thread.
constexpr Seconds kTimeForOne{0.01};
/// A thread may only have been waiting for a core.
constexpr Seconds kTimeForStragglers{0.2};

/// Empty for another user's process.
std::vector<std::string> environment_of(const ProcessId& process) {
  const Io<std::string> text = read_file("/proc/" + std::to_string(process.number) + "/environ");
  std::istringstream entries(text ? *text : "");
  std::vector<std::string> environment;
  for (std::string entry; std::getline(entries, entry, '\0');) environment.push_back(std::move(entry));
  return environment;
}

}  // namespace

void EnvironmentReader::begin(const ProcessId& process) {
  if (!worker_) worker_ = std::make_unique<BlockingWorker>();
  const auto task = std::make_shared<std::packaged_task<std::vector<std::string>()>>(
      [process] { return environment_of(process); });
  Reading& reading = readings_[process] = {task->get_future()};
  worker_->submit([task] { (*task)(); });
  if (reading.result.wait_for(kTimeForOne) != std::future_status::ready) reading.worker = std::move(worker_);
}

void EnvironmentReader::read(const std::vector<ProcessFacts*>& processes) {
  for (const ProcessFacts* process : processes) {
    if (!readings_.contains(process->id)) begin(process->id);
    read_clock();  // A long look must not pass for a suspension.
  }
  const Instant until = read_clock().running + kTimeForStragglers;
  for (ProcessFacts* process : processes) {
    auto& result = readings_.at(process->id).result;
    process->unread = result.wait_for(until - read_clock().running) != std::future_status::ready;
    if (process->unread) continue;
    process->environment = result.get();
    readings_.erase(process->id);
  }
}

}  // namespace mpid
