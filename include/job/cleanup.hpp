// The calls on the scratch files at the end of a job. One that hangs is given up, with a warning: the job
// must still end on time, and with the same exit code.
#pragma once

#include <map>
#include <set>

#include "job/actions.hpp"

namespace mpid {

class Cleanup {
 public:
  /// Tells its TasksDone from those of the proof.
  static constexpr std::uint64_t kTicket = ~std::uint64_t{0};

  /// Every request to a disk, and every answer, is told here.
  void asked(DiskId disk);
  void answered(DiskId disk) { --unanswered_.at(disk); }

  /// `cause` is why the job ends. It also waits for the disks that the proof has abandoned, since the job
  /// must abort while one is in a call. But they do not keep the scratch folder from being removed.
  void close_files(const std::optional<Error>& cause, Seconds grace, Instant now, RankActions& out);
  void remove_scratch(DiskId disk, const std::optional<Error>& cause, Seconds grace, Instant now,
                      RankActions& out);
  void finish(const TasksDone& done, RankActions& out);
  void tick(const std::string& host, const std::string& current_call, Instant now, RankActions& out);

  [[nodiscard]] bool running() const { return deadline_ != kNever; }
  [[nodiscard]] bool given_up() const { return given_up_; }
  /// Whether a thread is still in a call, so that only an abort ends the process.
  [[nodiscard]] bool stuck() const;
  [[nodiscard]] Instant next_tick() const { return deadline_; }

 private:
  void begin(DiskId disk, Call call, const std::optional<Error>& cause, Seconds grace, Instant now,
             RankActions& out);

  std::map<DiskId, int> unanswered_;
  DiskId last_asked_;
  std::set<DiskId> abandoned_;
  std::set<DiskId> running_;
  Instant deadline_ = kNever;
  bool given_up_ = false;
};

}  // namespace mpid
