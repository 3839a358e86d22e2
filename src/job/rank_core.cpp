#include "job/rank_core.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/overloaded.hpp"

namespace mpid {

RankCore::RankCore(Config config, Now now)
    : config_(std::move(config)),
      now_(now),
      tree_(config_.settings, rank(), config_.role, now.running),
      participant_(proof_config(config_.settings, config_.role)),
      workload_(config_.settings, rank(), config_.role),
      observer_(config_.identity, config_.settings.local_probe_timeout, workload_),
      command_lease_(config_.settings, !tree_.self().is_worker, now.running),
      control_at_(now.running),
      campaign_at_(now.running) {
  if (rank() == kRoot) root_.emplace(config_.settings, config_.role, tree_, config_.launched_at);
}

RankActions RankCore::handle(RankEvent event, Now now) {
  ensure(state_ != RankState::kExited && state_ != RankState::kAborted, "no event follows the exit");
  now_ = now;
  if (state_ == RankState::kNew) {
    fire(tree_.self().is_worker || !config_.settings.probe ? Trigger::kNoProofNeeded : Trigger::kProofNeeded);
    flush();
  }
  std::visit(
      Overloaded{
          [&](const RankTick& each) { tick(each); },
          [&](const Incoming& incoming) {
            std::optional<Message> message = decode_message(incoming.bytes);
            if (message) tree_.heard(incoming.from, now_.running);
            if (!message || !receive(incoming.from, std::move(*message))) ++dropped_;
          },
          [&](StopRequest& request) { send(rank(), std::move(request)); },
          [&](Probed& probed) {
            cleanup_.answered(probed.disk);
            if (observer_.awaits(probed.disk)) observed(std::move(probed.seen));
          },
          [&](Observation& seen) { observed(std::move(seen)); },
          [&](TasksDone& done) {
            cleanup_.answered(done.disk);
            if (done.ticket == Cleanup::kTicket) return cleanup_.finish(done, queued_);
            participant_.tasks_done(std::move(done), now_.running, proof_actions_);
          },
          [&](WitnessReport& report) {
            cleanup_.answered(DiskId{});
            root_.value().coordinator().looked(std::move(report), now_, proof_actions_);
          },
          [&](campaign::Event& answer) { workload_.handle(std::move(answer), now_, queued_); },
          [&](RunFinished& run) { workload_.run_finished(std::move(run.message), queued_); },
          [&](RunnerClosed) { workload_.runner_closed(); },
          [&](GuardOrder order) {
            if (liaison() != nullptr) liaison()->obey(order, now_.running, proof_actions_);
          },
          [&](const CommandGone& gone) { command_gone(gone); },
          [&](VerdictWritten written) {
            exit_code_ = written.exit_code;
            fire(all_acks_.all_can_exit && !cleanup_.given_up() ? Trigger::kExit : Trigger::kSomeCannotExit);
          },
      },
      event);
  flush();
  return std::exchange(out_, {});
}

void RankCore::tick(const RankTick& tick) {
  disk_call_ = tick.disk.call;
  if (std::optional<Observation> overdue = observer_.overdue(disk_call_, now_)) observed(std::move(*overdue));
  participant_.tick(now_.running, proof_actions_);
  translate_proof_actions();
  tree_.tick(workload_.counts(), now_.running, queued_);
  workload_.tick(tick, now_, queued_);
  command_lease_.tick(now_, queued_);
  flush();
  if (root_) root_->tick(workload_.vote_open(), workload_.counts(), now_, proof_actions_);
  flush();

  cleanup_.tick(tree_.self().host, disk_call_, now_.running, queued_);
  const bool work_over = workload_.stopped() || now_.running >= tree_.own_deadline();
  if (state_ == RankState::kStopping && work_over && !awaits_warden() && !cleanup_.running() &&
      tree_.children_done(now_.running)) {
    fire(root_ ? Trigger::kAllWoundDown : Trigger::kWoundDown);
  }
  if (!cleanup_.running()) fire(Trigger::kCleanedUp);
  if (tree_.root_lost(now_.running) && !awaits_warden()) {
    exit_code_ = participant_.proved() || tree_.self().is_worker ? kExitFailure : kExitStartup;
    fire(Trigger::kRootLost);
  }
}

Instant RankCore::next_tick() const {
  if (tree_.root_lost(now_.running)) return tree_.own_deadline();
  return std::min({command_lease_.next_tick(), observer_.next_tick(), participant_.next_tick(),
                   tree_.next_tick(now_.running), workload_.next_tick(now_), cleanup_.next_tick(),
                   root_ ? root_->next_tick(workload_.vote_open(), now_) : kNever});
}

void RankCore::observed(Observation seen) {
  observer_.observed(seen);
  participant_.observed(std::move(seen), proof_actions_);
}

bool RankCore::receive(Rank from, Message message) {
  note_traffic(message);
  const auto on_request = [&](ProofRequest& request) {
    if (from != kRoot || tree_.self().is_worker) return false;
    const std::string call = observer_.awaits_lease() ? "the heartbeat of its lease" : disk_call_;
    participant_.receive(std::move(request), call, now_, proof_actions_);
    return true;
  };
  const auto on_reply = [&](const ProofReply& reply) {
    if (root_) root_->coordinator().receive(from, reply, now_, proof_actions_);
    return root_.has_value();
  };
  const auto on_stop_request = [&](StopRequest& request) {
    if (!root_ && from != rank()) return false;
    request_stop(from, std::move(request));
    if (from != rank())
      send(from, Keepalive{});  // A worker whose master is silent must hear that the root is not.
    return true;
  };
  const auto on_stop = [&](const Stop& order) {
    if (from != kRoot && from != tree_.parent()) return false;
    stop(order);
    return true;
  };
  const auto on_exit = [&](const Exit& exit) {
    exit_code_ = exit.exit_code;
    return from == tree_.parent() && fire(Trigger::kExit);
  };
  const auto on_closing = [&](BeginClosing) {
    if (from != kRoot && from != tree_.parent()) return false;
    fire(Trigger::kWindDown);
    command_lease_.end_command(queued_);
    if (state_ == RankState::kWindingDown) tree_.tell_children(BeginClosing{}, queued_);
    return true;
  };
  const auto on_grant = [&](const LeaseGrant& grant) {
    if (from == kRoot) command_lease_.granted(grant, now_.real, queued_);
    return from == kRoot;
  };
  const auto on_command_gone = [&](const CommandGone& gone) {
    if (liaison() != nullptr) liaison()->command_gone(from, gone);
    return liaison() != nullptr;
  };
  return std::visit(
      Overloaded{
          on_request, on_reply, on_stop_request, on_stop, on_exit, on_closing, on_grant, on_command_gone,
          [&](const LeaseRequest& request) { return grant_lease(from, request); },
          [&](const Keepalive& keepalive) { return tree_.receive(from, keepalive), true; },
          [&](StopAck& ack) { return tree_.receive(from, std::move(ack)), true; },
          [&](campaign::Message& work) { return workload_.receive(from, std::move(work), now_, queued_); }},
      message);
}

bool RankCore::grant_lease(Rank from, const LeaseRequest& request) {
  if (liaison() == nullptr) return false;
  if (liaison()->grant_lease(from, now_.running)) send(from, LeaseGrant{request.asked_at});
  return true;
}

void RankCore::command_gone(const CommandGone& gone) {
  command_lease_.command_gone();
  if (gone.lapsed) {
    request_stop(
        rank(),
        StopRequest::after({.category = Category::kPeerSilent,
                            .detail = fmt::format("the command's lease on {} ran out", tree_.self().host)}));
  }
  send(kRoot, gone);
}

void RankCore::translate_proof_actions() {
  for (ProofAction& action : std::exchange(proof_actions_, {})) {
    std::visit(Overloaded{
                   [&]<typename Body>(Send<Body>& each) { send(each.to, std::move(each.message)); },
                   [&](GatherObservation& gather) { observer_.begin(gather, now_, queued_); },
                   [&](ProofPassed&) { fire(Trigger::kProofPassed); },
                   [&](StopRequest& request) { send(rank(), std::move(request)); },
                   [&](auto& other) { queued_.emplace_back(std::move(other)); },
               },
               action);
  }
  observer_.resume(now_, queued_);
}

// Messages to this rank itself are received here, in order with the other actions, which go to the caller.
void RankCore::flush() {
  for (translate_proof_actions(); !queued_.empty();) {
    for (RankAction& action : std::exchange(queued_, {})) {
      auto* outgoing = std::get_if<Send<Message>>(&action);
      if (outgoing != nullptr && outgoing->to == rank()) {
        ensure(receive(rank(), std::move(outgoing->message)), "a rank accepts its own messages");
        translate_proof_actions();
        continue;
      }
      if (outgoing != nullptr) note_traffic(outgoing->message);
      if (const auto* tasks = std::get_if<RunTasks>(&action)) cleanup_.asked(tasks->disk);
      if (const auto* probe = std::get_if<ObserveAtStart>(&action)) cleanup_.asked(probe->disk);
      if (std::holds_alternative<LookForWitnesses>(action)) cleanup_.asked(DiskId{});
      out_.push_back(std::move(action));
    }
  }
}

void RankCore::note_traffic(const Message& message) {
  if (std::holds_alternative<Keepalive>(message) || std::holds_alternative<LeaseRequest>(message) ||
      std::holds_alternative<LeaseGrant>(message))
    return;
  (std::holds_alternative<campaign::Message>(message) ? campaign_at_ : control_at_) = now_.running;
}

void RankCore::request_stop(Rank from, StopRequest request) {
  for (Error& error : request.errors) {
    error = tree_.attribute(std::move(error));
    if (error.rank || error.generation || from != rank()) continue;
    error.rank = rank();
    error.host = tree_.self().host;
  }
  if (root_) {
    const std::optional<Message> order = root_->request_stop(std::move(request), now_, proof_actions_);
    translate_proof_actions();  // Masters must get the result of a generation before the Stop.
    if (order) send(kRoot, *order);
    return;
  }
  const std::optional<Error> error =
      request.errors.empty() ? std::nullopt : std::optional(request.errors.front());
  if (!own_error_) own_error_ = error;
  send(kRoot, std::move(request));
  if (error) {
    workload_.wind_down(true, now_, queued_);
    command_lease_.end_command(queued_);
  }
  fire(Trigger::kWindDown);
  if (!tree_.parent_silent()) return;
  // No Stop can be expected, and the root may never write this error.
  if (error) queued_.emplace_back(LogLine{LogLevel::kError, error->detail});
  stop({error});
}

void RankCore::stop(const Stop& order) {
  const bool failure_is_news = order.cause && !cause_;
  if (failure_is_news) cause_ = order.cause;
  if (!fire(Trigger::kStop) && !failure_is_news) return;
  workload_.wind_down(cause_.has_value(), now_, queued_);
  tree_.tell_children(Stop{cause_}, queued_);
}

bool RankCore::fire(Trigger trigger) {
  const auto row = std::ranges::find_if(
      kLifeCycle, [&](const Transition& each) { return each.from == state_ && each.trigger == trigger; });
  if (row != kLifeCycle.end()) enter(row->to);
  return row != kLifeCycle.end();
}

void RankCore::enter(RankState state) {
  const Seconds grace = config_.settings.shutdown_grace;
  switch (state_ = state) {
    case RankState::kNew: break;
    case RankState::kProving:
      if (root_) root_->coordinator().start(now_, proof_actions_);
      break;
    case RankState::kWorking: workload_.start(now_, queued_); break;
    case RankState::kWindingDown: workload_.wind_down(false, now_, queued_); break;
    case RankState::kStopping:
      participant_.halt();
      command_lease_.end_command(queued_);
      tree_.begin_stop(now_.running);
      // NFS cannot remove a folder while any host has one of its files open.
      cleanup_.close_files(cause_, grace, now_.running, queued_);
      break;
    case RankState::kAcknowledged: send(tree_.parent().value(), tree_.sum_acks(own_ack())); break;
    case RankState::kCleaningUp:
      all_acks_ = tree_.sum_acks(own_ack());
      if (const std::optional<DiskId> disk = root_.value().coordinator().scratch())
        cleanup_.remove_scratch(*disk, cause_, grace, now_.running, queued_);
      break;
    case RankState::kWritingVerdict: root_.value().write_verdict(all_acks_, now_, queued_); break;
    case RankState::kExited: tree_.tell_children(Exit{exit_code_}, queued_); [[fallthrough]];
    case RankState::kAborted: queued_.emplace_back(ExitPlan{exit_code_, state == RankState::kExited}); break;
  }
}

StopAck RankCore::own_ack() const {
  const Peer& self = tree_.self();
  StopAck ack{.workers_acked = self.is_worker && workload_.stopped() ? 1U : 0U,
              .dropped_messages = dropped_ + participant_.dropped() + workload_.dropped(),
              .all_can_exit = workload_.stopped() && !cleanup_.stuck(),
              .metrics = participant_.metrics(),
              .cause = cause_,
              .work = workload_.counts()};
  // A worker's StopAck takes another way to the root than its StopRequest, and may overtake it.
  if (own_error_) ack.errors.push_back(*own_error_);
  if (!workload_.stopped()) {
    ack.errors.push_back(
        {.stage = Stage::kShutdown,
         .category = Category::kTimeout,
         .rank = self.rank,
         .host = self.host,
         .detail = fmt::format("rank {} on {} could not wind its work down within {:g} s", self.rank,
                               self.host, config_.settings.shutdown_grace.count())});
  }
  return ack;
}

}  // namespace mpid
