// The core of one rank, once roles are assigned. It passes each event to the part that it concerns, and takes
// the rank through its life cycle.
#pragma once

#include "job/cleanup.hpp"
#include "job/command_lease.hpp"
#include "job/life_cycle.hpp"
#include "job/observer.hpp"
#include "job/root.hpp"
#include "proof/participant.hpp"

namespace mpid {

class RankCore {
 public:
  struct Config {
    Settings settings;
    Role role;
    Rank rank = kRoot;
    Identity identity;
    RealInstant launched_at;
  };

  /// When messages last came or went, and when the next is expected. The rank polls more often near these.
  struct Traffic {
    Instant control_at;  ///< Those of the proof and the stop.
    Instant campaign_at;
    Instant expected_at = kNever;
  };

  RankCore(Config config, Now now);
  RankCore(const RankCore&) = delete;

  /// The first event starts it. Give it a RankTick after every batch of other events.
  [[nodiscard]] RankActions handle(RankEvent event, Now now);
  [[nodiscard]] Instant next_tick() const;
  [[nodiscard]] Traffic traffic() const {
    return {control_at_, campaign_at_, now_.when(participant_.expected_at())};
  }

 private:
  void tick(const RankTick& tick);
  void observed(Observation seen);
  /// Returns false for a message that this rank should not get from `from`.
  bool receive(Rank from, Message message);
  bool grant_lease(Rank from, const LeaseRequest& request);
  void command_gone(const CommandGone& gone);
  void send(Rank to, Message message) { queued_.emplace_back(Send<Message>{to, std::move(message)}); }
  void translate_proof_actions();
  void flush();
  void note_traffic(const Message& message);

  /// An error of this rank that names neither a rank nor a generation is put down to this rank.
  void request_stop(Rank from, StopRequest request);
  void stop(const Stop& order);
  /// Returns whether kLifeCycle has a row for it.
  bool fire(Trigger trigger);
  void enter(RankState state);
  /// The command on this host must have its grace time before this rank aborts the job, and its warden with
  /// it.
  [[nodiscard]] bool awaits_warden() const {
    return command_lease_.outstanding() && now_.running < tree_.own_deadline();
  }
  [[nodiscard]] GuardLiaison* liaison() { return root_ ? root_->liaison() : nullptr; }
  [[nodiscard]] StopAck own_ack() const;
  [[nodiscard]] Rank rank() const { return config_.rank; }

  Config config_;
  Now now_;
  RankState state_ = RankState::kNew;
  RankTree tree_;
  Participant participant_;
  Workload workload_;
  Observer observer_;
  CommandLease command_lease_;
  Cleanup cleanup_;
  std::optional<Root> root_;

  ProofActions proof_actions_;  // Not yet translated into `queued_`.
  RankActions queued_;          // These may include messages to this rank itself.
  RankActions out_;
  std::string disk_call_;
  Instant control_at_;
  Instant campaign_at_;
  std::uint64_t dropped_ = 0;

  std::optional<Error> own_error_;
  std::optional<Error> cause_;  // Of the stop, as the root has announced it.
  StopAck all_acks_;
  int exit_code_ = kExitOk;
};

}  // namespace mpid
