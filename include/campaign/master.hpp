// A master's whole part in a campaign, as a state machine: an event and the time go in, actions come out.
#pragma once

#include <optional>

#include "campaign/coordinator.hpp"
#include "campaign/dispatcher.hpp"
#include "campaign/lease.hpp"
#include "campaign/ledger.hpp"
#include "campaign/share.hpp"

namespace mpid::campaign {

class Master {
 public:
  explicit Master(Plan plan);
  Master(const Master&) = delete;
  Master& operator=(const Master&) = delete;

  /// The first event starts it. No action is a Send to this master itself.
  [[nodiscard]] Actions handle(Event event, Instant now);
  /// When a Tick is needed at the latest.
  [[nodiscard]] Instant next_turn() const;

  [[nodiscard]] bool heartbeat_under_way() const { return !failed_ && lease_.beating(); }
  [[nodiscard]] bool vote_open() const { return coordinator_ && coordinator_->vote_open(); }
  [[nodiscard]] bool stopped() const;
  [[nodiscard]] std::optional<WorkCounts> counts() const;

 private:
  void apply(Event event, Instant now, Actions& out);
  void receive(Rank from, Message message, Instant now, Actions& out);
  void take_report(Rank worker, Report report, Actions& out);
  void take_seeds(SeedsFound found, Instant now, Actions& out);
  void halt();
  void lose_lease(std::string detail, Actions& out);

  /// Starts whatever the state now allows.
  void advance(Instant now, Actions& out);
  void begin_heartbeat(Instant now, Actions& out);
  void tell_root(Instant now, Actions& out);

  [[nodiscard]] bool stopping() const { return give_up_at_ != kNever; }
  [[nodiscard]] bool idle() const;
  [[nodiscard]] bool root_needs_news() const;
  [[nodiscard]] Instant next_scan() const;

  Plan plan_;
  Share share_;
  Dispatcher dispatcher_{plan_, share_};
  Ledger ledger_{plan_};
  Lease lease_{plan_.lease_ttl};
  std::optional<Coordinator> coordinator_;

  bool started_ = false;
  std::optional<Fence> fence_;
  std::vector<std::pair<Rank, Offer>> early_offers_;
  WorkCounts carried_;  ///< What this start's journal does not show: earlier starts, and unusable files.
  std::uint64_t findings_ = 0;

  Instant scan_at_ = kNever;  ///< Never while a scan is under way, or on a master other than the root.
  Instant scan_began_{};
  bool seeds_pending_ = false;  ///< The first scan, or one that has found a seed, is not at its end.

  std::optional<Instant> idle_since_;
  std::uint64_t busy_spells_ = 0;
  std::optional<std::uint64_t> poll_;
  Status told_;
  Instant quiet_until_{};

  Instant give_up_at_ = kNever;  ///< In a planned stop, the end of waiting for other ranks.
  bool gave_up_ = false;
  bool failed_ = false;
};

}  // namespace mpid::campaign
