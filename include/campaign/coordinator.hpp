// The root's part in a campaign: it distributes the recovered corpus, spreads what is known about the target,
// enforces the limits, and decides when the campaign is over.
#pragma once

#include <map>
#include <set>

#include "campaign/quiescence.hpp"

namespace mpid::campaign {

class CampaignCoordinator {
 public:
  explicit CampaignCoordinator(const MasterConfig& config);

  void distribute(const Inventory& inventory, Instant now, Actions& out);
  void report(const Recovering& progress, Instant now, Actions& out);
  void begin(const Recovered& recovered, Actions& out);
  void grant(Rank to, const AskRuns& ask, Actions& out);
  void receive(Rank from, const MasterStatus& status, Instant now, Actions& out);
  void offers_over(Rank from, Actions& out);
  void advance(Instant now, Actions& out);
  [[nodiscard]] Instant next_tick() const { return over_ ? kNever : vote_.next_proposal(idle_time()); }

  /// The master that is to run the inputs which `unfit` gives up. None if no worker is left anywhere.
  std::optional<Rank> successor_of(Rank unfit);

  void cancel_vote(Instant now) { vote_.cancel(now); }
  [[nodiscard]] bool vote_open() const { return !over_ && vote_.open(); }
  /// The job is ending for another reason, so there is nothing left to decide.
  void halt() { over_ = true; }

 private:
  [[nodiscard]] Seconds idle_time() const;
  [[nodiscard]] StopRequest stop_request() const;
  void learn(Rank from, const TargetHealth& health, Actions& out);
  /// All masters are idle, and some hold runs that nothing vouches for. Returns false if no way is left.
  bool look_for_a_control(Actions& out);
  void tell_all(const Message& message, Actions& out) const;
  void stop(StopRequest request, Actions& out);

  const MasterConfig& config_;
  Quiescence vote_;
  std::map<Rank, std::uint64_t> shard_sizes_;
  std::uint64_t corpus_ = 0;
  std::optional<std::uint64_t> runs_left_;
  bool out_of_runs_ = false;
  bool over_ = false;
  std::set<Rank> offering_;  ///< The masters that may still offer inputs.

  std::optional<Instant> next_report_at_;
  std::uint64_t listed_ = 0;
  std::uint64_t queued_ = 0;
  bool resumed_ = false;

  std::set<Rank> fit_;  ///< The masters that may still have a worker that is not retired.
  Rank last_successor_ = kRoot;
  std::optional<Error> first_fault_;
  std::set<Rank> unfit_;  ///< Those that have said why they have none.
  std::size_t masters_with_workers_;
  std::map<Rank, TargetHealth> unproven_;
  std::optional<Digest> writes_on_;
  bool works_ = false;
  bool candidates_tried_ = false;
  bool lenient_ = false;
};

}  // namespace mpid::campaign
