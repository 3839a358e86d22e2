// Follows each finished run until its outputs are acknowledged and its done record is in the journal.
#pragma once

#include <map>
#include <optional>

#include "campaign/actions.hpp"
#include "campaign/config.hpp"

namespace mpid::campaign {

class CommitTracker {
 public:
  explicit CommitTracker(const MasterConfig& config) : config_(config) {}

  void add_run(RunReport report, Actions& out);
  void add_seeds(std::vector<Input> seeds, Actions& out);
  void stored(const Stored& answer);
  /// No run is journalled until the target has written an output, since the command may be wrong.
  void confirm_target() { target_confirmed_ = true; }

  /// Group commit: one Append at a time, and a pause between two unless `skip_pause` is set.
  void commit(Instant now, bool skip_pause, Actions& out);
  void appended();
  [[nodiscard]] Instant next_commit() const;

  [[nodiscard]] bool target_confirmed() const { return target_confirmed_; }
  [[nodiscard]] const std::string& reason() const { return no_output_reason_; }
  /// Whether outputs come faster than their owners store them. New runs wait meanwhile.
  [[nodiscard]] bool congested() const;
  [[nodiscard]] bool awaits_acks() const { return !open_.empty(); }
  [[nodiscard]] std::size_t open_seed_batches() const { return open_seed_batches_; }
  [[nodiscard]] bool writing() const {
    return !appending_.empty() || (target_confirmed_ && !committable_.empty());
  }
  /// What this start has journalled.
  [[nodiscard]] const WorkCounts& counts() const { return counts_; }

 private:
  struct PendingCommit {
    std::optional<DoneRecord> record;  ///< None for seeds.
    std::size_t bytes = 0;
    std::size_t unanswered = 0;
  };

  void open(PendingCommit pending, std::vector<Input> inputs, Actions& out);

  const MasterConfig& config_;
  std::map<std::uint64_t, PendingCommit> open_;
  std::uint64_t next_ticket_ = 0;
  std::size_t open_bytes_ = 0;
  std::size_t open_seed_batches_ = 0;

  std::vector<DoneRecord> committable_;
  std::vector<DoneRecord> appending_;
  Instant pause_until_{};
  WorkCounts counts_;
  bool target_confirmed_ = false;
  std::uint64_t silent_runs_ = 0;
  std::string no_output_reason_;
};

}  // namespace mpid::campaign
