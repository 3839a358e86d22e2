#include "job/cleanup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "job/rank_tree.hpp"

namespace mpid {

void Cleanup::asked(DiskId disk) {
  ++unanswered_[disk];
  last_asked_ = disk;
}

bool Cleanup::stuck() const {
  return given_up_ || std::ranges::any_of(unanswered_, [](const auto& disk) { return disk.second > 0; });
}

void Cleanup::close_files(const std::optional<Error>& cause, Seconds grace, Instant now, RankActions& out) {
  for (const auto& [disk, unanswered] : unanswered_) {
    if (unanswered > 0 && disk != last_asked_) abandoned_.insert(disk);
    begin(disk, Call::kCloseAll, cause, grace, now, out);
  }
}

void Cleanup::remove_scratch(DiskId disk, const std::optional<Error>& cause, Seconds grace, Instant now,
                             RankActions& out) {
  if (!given_up_) begin(disk, Call::kRemoveFolder, cause, grace, now, out);
}

void Cleanup::begin(DiskId disk, Call call, const std::optional<Error>& cause, Seconds grace, Instant now,
                    RankActions& out) {
  // After a timeout the file system is likely to hang again.
  constexpr Seconds kLimitAfterTimeout{0.5};
  deadline_ =
      now + (cause && cause->category == Category::kTimeout ? kLimitAfterTimeout : grace + kGraceStep);
  running_.insert(disk);
  out.emplace_back(RunTasks{kTicket, {{.ops = {{call}}}}, disk});
}

void Cleanup::finish(const TasksDone& done, RankActions& out) {
  if (running_.erase(done.disk) == 0) return;
  if (running_.empty()) deadline_ = kNever;
  for (const OpResult& result : done.results) {
    out.emplace_back(LogLine{LogLevel::kWarn, "could not remove the scratch folder: " + result.failed_call});
  }
}

void Cleanup::tick(const std::string& host, const std::string& current_call, Instant now, RankActions& out) {
  if (now < deadline_) return;
  deadline_ = kNever;
  given_up_ = !std::ranges::includes(abandoned_, std::exchange(running_, {}));
  out.emplace_back(
      LogLine{LogLevel::kWarn,
              fmt::format("{} may leave scratch files behind: it is still in {}", host, current_call)});
}

}  // namespace mpid
