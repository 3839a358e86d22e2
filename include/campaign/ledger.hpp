// Follows each finished run until its outputs are acknowledged and its done record is in the journal.
#pragma once

#include <map>
#include <optional>

#include "campaign/actions.hpp"
#include "campaign/plan.hpp"

namespace mpid::campaign {

class Ledger {
 public:
  explicit Ledger(const Plan& plan) : plan_(plan) {}

  void add_run(Report report, Actions& out);
  void add_seeds(std::vector<Input> seeds, Actions& out);
  void stored(const Stored& answer);
  /// Until the target has written something, its runs may be a mistake in the command, and none is
  /// journalled.
  void mark_fertile() { fertile_ = true; }

  /// Group commit: one Append at a time, and a pause between two unless the master is in a `hurry`.
  void commit(Instant now, bool hurry, Actions& out);
  void appended();
  [[nodiscard]] Instant next_commit() const;

  [[nodiscard]] bool fertile() const { return fertile_; }
  [[nodiscard]] const std::string& remark() const { return remark_; }
  /// Whether outputs come faster than their owners store them. New runs wait meanwhile.
  [[nodiscard]] bool congested() const;
  [[nodiscard]] bool awaits_answers() const { return !open_.empty(); }
  [[nodiscard]] std::size_t open_seed_batches() const { return open_seed_batches_; }
  [[nodiscard]] bool writing() const { return !appending_.empty() || (fertile_ && !settled_.empty()); }
  /// What this start has journalled.
  [[nodiscard]] const WorkCounts& counts() const { return counts_; }

 private:
  struct Entry {
    std::optional<DoneRecord> record;  ///< None for seeds.
    std::size_t bytes = 0;
    std::size_t unanswered = 0;
  };

  void open(Entry entry, std::vector<Input> inputs, Actions& out);

  const Plan& plan_;
  std::map<std::uint64_t, Entry> open_;
  std::uint64_t next_ticket_ = 0;
  std::size_t open_bytes_ = 0;
  std::size_t open_seed_batches_ = 0;

  std::vector<DoneRecord> settled_;
  std::vector<DoneRecord> appending_;
  Instant pause_until_{};
  WorkCounts counts_;
  bool fertile_ = false;
  std::uint64_t silent_runs_ = 0;
  std::string remark_;
};

}  // namespace mpid::campaign
