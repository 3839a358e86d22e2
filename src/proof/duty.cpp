#include "proof/duty.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <optional>

#include "base/text.hpp"

namespace mpid {
namespace {

/// One task at work. Each step returns nothing if it went as it should.
class Performance {
 public:
  using Step = std::optional<Finding>;

  Performance(const Task& task, std::string_view stamp, Disk& disk)
      : task_(task), file_(task.file), stamp_(stamp), disk_(disk) {}

  Step run() {
    switch (task_.duty) {
      case Duty::kMakeScratch: return plain(disk_.make_scratch());
      case Duty::kCreate: return by_path(disk_.create(file_));
      case Duty::kHold: return hold();
      case Duty::kContend: return contend();
      case Duty::kContendInChild: return contend_in_child();
      case Duty::kControl: return control();
      case Duty::kIdentify: return identify();
      case Duty::kRelease: return release();
      case Duty::kReacquire: return reacquire();
      case Duty::kRetry: return take_over();
      case Duty::kHoldInChild: return hold_in_child();
      case Duty::kRemoveScratch: return plain(disk_.remove_scratch());
      case Duty::kKillChild: disk_.kill_child(file_); break;
      case Duty::kClose: disk_.close(file_); break;
      case Duty::kCloseAll: disk_.close_all(); break;
    }
    return std::nullopt;
  }

 private:
  Step hold() {
    if (Step failed = by_path(disk_.create(file_))) return failed;
    return locking(disk_.try_lock(file_));
  }

  Step contend() {
    if (Step failed = by_path(disk_.open(file_))) return failed;
    const CallStatus attempt = disk_.try_lock(file_);
    disk_.close(file_);  // Even after a grant: a lock that was kept would refuse the other contenders.
    return expect_refusal(attempt);
  }

  Step contend_in_child() {
    const CallStatus attempt = disk_.lock_in_child(file_);
    disk_.kill_child(file_);
    return expect_refusal(attempt);
  }

  Step hold_in_child() {
    if (Step failed = by_path(disk_.create(file_))) return failed;
    disk_.close(file_);
    return locking(disk_.lock_in_child(file_));
  }

  [[nodiscard]] Step expect_refusal(const CallStatus& status) const {
    Step attempt = locking(status);
    if (!attempt) return Finding{task_, Surprise::kGranted};
    return attempt->surprise == Surprise::kRefused ? std::nullopt : attempt;
  }

  Step control() {
    if (Step failed = locking(disk_.try_lock(file_))) return failed;
    return plain(disk_.unlock(file_));
  }

  Step identify() {
    bool same = false;
    if (Step failed = by_path(disk_.compare_with_path(file_, same))) return failed;
    return same ? Step{} : Finding{task_, Surprise::kReplaced};
  }

  // The file stays open until the generation ends, so it is the unlock that is tested, and not the close.
  Step release() {
    if (Step failed = plain(disk_.write(file_, stamp_))) return failed;
    return plain(disk_.unlock(file_));
  }

  Step reacquire() {
    if (Step failed = by_path(disk_.open(file_))) return failed;
    return take_over();
  }

  Step take_over() {
    if (Step failed = locking(disk_.try_lock(file_))) return failed;
    if (file_.purpose != Purpose::kRound) return std::nullopt;
    std::string content;
    if (Step failed = plain(disk_.read(file_, content))) return failed;
    return content == stamp_ ? Step{} : Finding{task_, Surprise::kStale};
  }

  [[nodiscard]] Step plain(const CallStatus& status) const {
    if (!status) return std::nullopt;
    return Finding{task_, Surprise::kFailed, status->error_number, one_line(status->text)};
  }

  [[nodiscard]] Step by_path(const CallStatus& status) const {
    Step step = plain(status);
    if (step && step->error_number == ENOENT) step->surprise = Surprise::kMissing;
    return step;
  }

  [[nodiscard]] Step locking(const CallStatus& status) const {
    Step step = plain(status);
    if (step && is_refusal(step->error_number)) step->surprise = Surprise::kRefused;
    if (step && is_unsupported(step->error_number)) step->surprise = Surprise::kUnsupported;
    return step;
  }

  const Task& task_;
  const LockFile& file_;
  std::string_view stamp_;
  Disk& disk_;
};

}  // namespace

std::string LockFile::name() const {
  constexpr std::array<std::string_view, 4> kPurposes{"round", "control", "fresh", "orphan"};
  return fmt::format("{}-{}-{}", mpid::name(kind), kPurposes.at(static_cast<std::size_t>(purpose)), number);
}

bool Finding::damning() const {
  const bool taking_over = task.duty == Duty::kReacquire || task.duty == Duty::kRetry;
  return surprise != Surprise::kStale && !(taking_over && surprise == Surprise::kRefused);
}

std::vector<Finding> perform(const std::vector<Task>& tasks, std::string_view stamp, Disk& disk) {
  std::vector<Finding> findings;
  for (const Task& task : tasks) {
    if (auto finding = Performance(task, stamp, disk).run()) findings.push_back(std::move(*finding));
    if (!findings.empty() && findings.back().damning()) break;
  }
  return findings;
}

}  // namespace mpid
