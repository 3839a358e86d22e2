// The work that a rank does under the proof: a campaign master's, a worker's, or none.
#pragma once

#include "campaign/master.hpp"
#include "job/actions.hpp"
#include "job/roles.hpp"

namespace mpid {

/// An error if the monotonic clock has stepped back, since it may have hidden a suspension of any length.
std::optional<Error> clock_failure(Now now);

class Workload {
 public:
  Workload(const Settings& settings, Rank rank, const Role& role);

  void start(Now now, RankActions& out);
  /// A message that comes before `start` is kept until then. Returns false if it is not for such a rank.
  bool receive(Rank from, campaign::Message message, Now now, RankActions& out);
  /// On a master.
  void handle(campaign::Event event, Now now, RankActions& out);
  void tick(const RankTick& tick, Now now, RankActions& out);
  /// Messages and ticks go on. Call it again if a failure follows a planned stop.
  void wind_down(bool failed, Now now, RankActions& out);
  /// On a worker.
  void run_finished(campaign::Message answer, RankActions& out);
  void runner_closed() { runner_open_ = false; }

  /// A master renews its lease before each generation. The root also calls off any open vote.
  void renew_lease(Now now, RankActions& out);
  [[nodiscard]] bool renewing_lease() const { return master_ && master_->heartbeat_under_way(); }
  /// Why this master's part of the campaign has failed, if it has.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

  [[nodiscard]] bool vote_open() const { return master_ && master_->vote_open(); }
  /// True if no child is left and nothing remains to be written. The process may then exit at any moment.
  [[nodiscard]] bool stopped() const {
    return !runner_open_ && (!started_ || !master_ || master_->stopped());
  }
  /// A master's part; the root adds them up. None until it has read its state.
  [[nodiscard]] std::optional<WorkCounts> counts() const {
    return master_ ? master_->counts() : std::nullopt;
  }
  /// The messages that `receive` took, and that the master then found to be out of place.
  [[nodiscard]] std::uint64_t dropped() const { return master_ ? master_->dropped() : 0; }
  [[nodiscard]] Instant next_tick(Now now) const { return master_ ? master_->next_tick(now) : kNever; }

 private:
  bool receive_as_worker(campaign::Message message, RankActions& out);
  void flush_courier(RankActions& out);

  Rank rank_;
  Rank own_master_;
  bool is_worker_;
  Seconds stall_limit_;
  std::optional<campaign::Master> master_;
  campaign::Courier courier_;  ///< A worker's.
  bool started_ = false;
  bool winding_down_ = false;
  bool runner_open_ = false;
  std::vector<campaign::Received> early_;
  std::string journal_call_;
  std::optional<Error> failure_;
};

}  // namespace mpid
