// A master's whole part in a campaign, as a state machine: an event and the time go in, actions come out.
#pragma once

#include <optional>

#include "campaign/commit_tracker.hpp"
#include "campaign/coordinator.hpp"
#include "campaign/courier.hpp"
#include "campaign/dispatcher.hpp"
#include "campaign/exporter.hpp"
#include "campaign/lease.hpp"
#include "campaign/peer_waits.hpp"
#include "campaign/seed_schedule.hpp"

namespace mpid::campaign {

class Master {
 public:
  explicit Master(MasterConfig config);
  Master(const Master&) = delete;
  Master& operator=(const Master&) = delete;

  /// The first event starts it. No action is a Send to this master itself.
  [[nodiscard]] Actions handle(Event event, Now now);
  /// When a Tick is needed at the latest.
  [[nodiscard]] Instant next_tick(Now now) const;

  [[nodiscard]] bool heartbeat_under_way() const { return !failed_ && lease_.heartbeat_pending(); }
  [[nodiscard]] bool vote_open() const { return coordinator_ && coordinator_->vote_open(); }
  [[nodiscard]] bool stopped() const;
  [[nodiscard]] std::optional<WorkCounts> counts() const;
  /// How many messages came from a rank that should not send them, or answered nothing.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  void apply(Event event, Instant now, Actions& out);
  [[nodiscard]] bool expects(Rank from, const Message& message) const;
  void receive(Rank from, Message message, Instant now, Actions& out);
  void take_report(Rank worker, RunReport report, Instant now, Actions& out);
  void take_replay(const Queued& input, RunReport report, Actions& out);
  void take_published(const Published& batch, Actions& out);
  void take_back(Rank worker, const Returned& returned, Actions& out);
  void carry_out(Vetting::Ruling ruling, Actions& out);
  void take_hand_over(Rank from, HandOver part, Actions& out);
  void take_loaded(Loaded batch, Actions& out);
  void take_seeds(SeedsFound found, Instant now, Actions& out);
  void halt();
  void fail(Error error, Actions& out);
  void fail_if_lease_expired(Actions& out);

  /// Starts whatever the state now allows.
  void advance(Instant now, Actions& out);
  void make_room();
  void hand_over_queue(Actions& out);
  void send_storing_notices(Instant now, Actions& out);
  void begin_heartbeat(Actions& out);
  void send_status(Instant now, Actions& out);

  [[nodiscard]] bool stopping() const { return give_up_at_ != kNever; }
  [[nodiscard]] bool dispatching() const;
  [[nodiscard]] bool work_open() const;
  [[nodiscard]] bool idle() const;
  [[nodiscard]] bool status_changed() const;
  [[nodiscard]] Instant next_scan() const;
  /// A stop has a shorter limit of its own, `give_up_at_`.
  [[nodiscard]] Instant peer_deadline() const { return stopping() ? kNever : waits_.next_deadline(); }

  MasterConfig config_;
  Shard shard_{config_};
  Vetting vetting_{config_};
  Guide guide_{config_};
  Dispatcher dispatcher_{config_, shard_, vetting_, guide_};
  CommitTracker commits_{config_};
  Lease lease_{config_.settings.lease_ttl};
  PeerWaits waits_{config_};
  Courier courier_{config_.settings.transfers};
  SeedSchedule seeds_{config_.settings.max_idle};  ///< Only the root starts it.
  std::optional<CampaignCoordinator> coordinator_;
  std::optional<Exporter> exporter_;  ///< On the root, with --afl-sync.

  Now now_;  // Of the last event.
  bool started_ = false;
  std::optional<Fence> fence_;
  std::vector<std::pair<Rank, Offer>> early_offers_;
  WorkCounts base_counts_;  ///< What this start's journal does not show: earlier starts, and unusable files.
  std::uint64_t dropped_ = 0;
  Instant storing_notice_at_ = kNever;

  std::optional<Instant> idle_since_;
  std::uint64_t busy_periods_ = 0;  ///< How often this master has gone from idle to busy.
  std::optional<std::uint64_t> poll_;
  MasterStatus last_status_;
  Instant next_status_at_{};

  Instant give_up_at_ = kNever;  ///< In a planned stop, the end of waiting for other ranks.
  bool gave_up_ = false;
  bool offers_over_ = false;
  bool all_offers_over_ = false;
  bool held_reported_ = false;
  bool failed_ = false;
};

}  // namespace mpid::campaign
