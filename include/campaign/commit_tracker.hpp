// Follows each fair run into the journal: first its outputs are acknowledged, then its finding is filed.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "campaign/shard.hpp"

namespace mpid::campaign {

class CommitTracker {
 public:
  explicit CommitTracker(const MasterConfig& config) : config_(config) {}

  /// Sends each input to its owner. Returns the ticket of these offers. `features` is what they add to
  /// coverage.
  std::uint64_t offer_outputs(const Digest& parent, std::vector<Candidate> outputs, Bits features,
                              Actions& out);
  void offer_seeds(std::vector<Candidate> seeds, Actions& out);
  void hand_over(Rank to, HandOver part, Actions& out);
  /// Returns the features of an offer that is now durable in whole.
  Bits stored(const Stored& answer);
  /// These two announce a finding, if it is the first with such a cause.
  void add_run(FinishedRun run, Actions& out);
  void add_death(ReplayDeath death, Actions& out);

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
  [[nodiscard]] bool has_unfiled() const { return !unfiled_.empty() || !unfiled_deaths_.empty(); }
  [[nodiscard]] bool writing() const { return filing() || !appending_.empty() || !committable_.empty(); }
  /// What this start has journalled.
  [[nodiscard]] const WorkCounts& counts() const { return counts_; }
  /// The inputs of this master's own that have had their last run.
  [[nodiscard]] std::uint64_t finished() const { return finished_; }

 private:
  struct Ticket {
    std::size_t unanswered = 0;
    std::size_t bytes = 0;
    bool seeds = false;
    std::optional<FinishedRun> run{};  ///< Once it is known to be fair.
    Bits features{};
  };

  std::uint64_t offer(const std::optional<Digest>& parent, std::vector<Candidate> candidates, Actions& out);
  void outputs_stored(FinishedRun run);
  void release_in_order();
  void release(FinishedRun run);
  void announce(const Digest& input, const Symptom& symptom, Actions& out);
  [[nodiscard]] bool filing() const { return !filing_.empty() || !filing_deaths_.empty(); }

  const MasterConfig& config_;
  std::map<std::uint64_t, Ticket> open_;
  std::uint64_t next_ticket_ = 0;
  std::size_t open_bytes_ = 0;
  std::size_t open_seed_batches_ = 0;

  std::map<std::uint64_t, FinishedRun> behind_earlier_offers_;  ///< By ticket.
  std::deque<FinishedRun> unfiled_;
  std::vector<FinishedRun> filing_;
  std::deque<ReplayDeath> unfiled_deaths_;
  std::vector<FindingKind> filing_deaths_;
  std::vector<FinishedRun> committable_;
  std::vector<FinishedRun> appending_;
  Instant pause_until_{};
  WorkCounts counts_;
  std::uint64_t finished_ = 0;
  std::map<FindingKind, std::set<std::string>> announced_causes_;
};

}  // namespace mpid::campaign
