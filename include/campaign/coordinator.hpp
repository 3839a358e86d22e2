// The root's part in a campaign: it distributes the recovered corpus, enforces the limits, and decides when
// the campaign is over.
#pragma once

#include <map>

#include "campaign/config.hpp"
#include "campaign/quiescence.hpp"

namespace mpid::campaign {

class CampaignCoordinator {
 public:
  explicit CampaignCoordinator(const MasterConfig& config)
      : config_(config), vote_(config.ownership.masters()) {}

  void distribute(const Inventory& inventory, Actions& out) const;
  void begin(const Recovered& recovered, Actions& out);
  void grant(Rank to, const AskRuns& ask, Actions& out);
  void receive(Rank from, const MasterStatus& status, Instant now, Actions& out);
  void advance(Instant now, Actions& out);
  [[nodiscard]] Instant next_tick() const { return over_ ? kNever : vote_.next_proposal(idle_time()); }

  void cancel_vote(Instant now) { vote_.cancel(now); }
  [[nodiscard]] bool vote_open() const { return !over_ && vote_.open(); }
  /// The job is ending for another reason, so there is nothing left to decide.
  void halt() { over_ = true; }

 private:
  [[nodiscard]] Seconds idle_time() const;
  [[nodiscard]] StopRequest stop_request() const;
  void confirm_target(Actions& out);

  const MasterConfig& config_;
  Quiescence vote_;
  std::map<Rank, std::uint64_t> shard_sizes_;
  std::uint64_t corpus_ = 0;
  std::optional<std::uint64_t> runs_left_;
  bool out_of_runs_ = false;
  bool resumed_ = false;
  bool target_confirmed_ = false;
  std::string no_output_reason_;
  bool over_ = false;
};

}  // namespace mpid::campaign
