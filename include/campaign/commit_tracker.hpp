// Follows each fair run into the journal: first its outputs are acknowledged, then its finding is filed.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class CommitTracker {
 public:
  explicit CommitTracker(const MasterConfig& config) : config_(config) {}

  /// Sends each input to its owner. Returns the ticket of these offers.
  std::uint64_t offer_outputs(const Digest& parent, std::vector<Input> outputs, Actions& out);
  void offer_seeds(std::vector<Input> seeds, Actions& out);
  void hand_over(Rank to, HandOver part, Actions& out);
  void stored(const Stored& answer);
  /// Announces its finding, if that is the first with such a cause.
  void add_run(FinishedRun run, Actions& out);

  /// Group commit: one Append at a time, and a pause between two unless `skip_pause` is set.
  void commit(Instant now, bool skip_pause, Actions& out);
  void file_findings(Actions& out);
  void filed();
  void appended();
  [[nodiscard]] Instant next_commit() const;

  /// Whether results come faster than they are stored. New runs wait meanwhile.
  [[nodiscard]] bool congested() const;
  [[nodiscard]] std::size_t open_tickets() const { return open_.size(); }
  [[nodiscard]] std::size_t open_bytes() const { return open_bytes_; }
  [[nodiscard]] std::size_t open_seed_batches() const { return open_seed_batches_; }
  [[nodiscard]] bool has_unfiled() const { return !unfiled_.empty(); }
  [[nodiscard]] bool writing() const {
    return !filing_.empty() || !appending_.empty() || !committable_.empty();
  }
  /// What this start has journalled.
  [[nodiscard]] const WorkCounts& counts() const { return counts_; }

 private:
  struct Ticket {
    std::size_t unanswered = 0;
    std::size_t bytes = 0;
    bool seeds = false;
    std::optional<FinishedRun> run{};  ///< Once it is known to be fair.
  };

  std::uint64_t offer(const std::optional<Digest>& parent, std::vector<Input> inputs, Actions& out);
  void outputs_stored(FinishedRun run);
  void announce(const FinishedRun& run, Actions& out);

  const MasterConfig& config_;
  std::map<std::uint64_t, Ticket> open_;
  std::uint64_t next_ticket_ = 0;
  std::size_t open_bytes_ = 0;
  std::size_t open_seed_batches_ = 0;

  std::deque<FinishedRun> unfiled_;
  std::vector<FinishedRun> filing_;
  std::vector<FinishedRun> committable_;
  std::vector<FinishedRun> appending_;
  Instant pause_until_{};
  WorkCounts counts_;
  std::map<FindingKind, std::set<std::string>> announced_causes_;
};

}  // namespace mpid::campaign
