#include "node/node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/overloaded.hpp"

namespace mpid {

Node::Node(const Settings& settings, const Birth& birth, Machine& machine, const WorkloadMaker& make_workload,
           Instant now)
    : machine_(machine),
      self_(family_of(birth.rank, birth.role).self),
      grace_(settings.shutdown_grace),
      life_(family_of(birth.rank, birth.role), silence_limit(settings), settings.shutdown_grace, now),
      participant_(draw_up_charter(settings, birth.role)),
      observer_(machine, birth.identity, settings.local_probe_timeout,
                [this](Observation seen) { queue(participant_.observed(std::move(seen))); }),
      now_(now),
      active_at_(now),
      worked_at_(now) {
  if (make_workload) {
    workload_ = make_workload(
        {birth.rank, birth.role.master.rank, birth.role.start_id, birth.role.all_masters}, *this);
  }
  if (birth.rank == kRoot) root_.emplace(settings, birth.role, life_, birth.launched_at);
  if (self_.is_worker || !settings.probe) {
    queue({Proved{}});
  } else if (root_) {
    queue(root_->conductor().start(now));
  }
}

void Node::receive(Rank from, std::string_view bytes, Instant now) {
  set_clock(now);
  settle();
  std::optional<Message> message = decode_message(bytes);
  if (!message) {
    ++dropped_;
    return;
  }
  life_.heard(from, now_);
  dispatch(from, std::move(*message));
  settle();
}

Instant Node::turn(Instant now) {
  set_clock(now);
  settle();
  observer_.tick(now_);
  queue(participant_.tick(now_));
  queue(life_.tick(own_work(), now_));
  Instant next = work_begun() ? workload_->tick(now_) : kNever;
  settle();
  const bool vote_open = root_ && work_begun() && workload_->vote_open();
  if (root_) queue(root_->tick(vote_open, own_work(), now_));
  if (!actions_.empty()) next = now_;  // The workload has not seen what follows from these.
  settle();
  wind_down();
  if (life_.abandoned(now_) && !departure_)
    departure_ = {participant_.proved() || self_.is_worker ? kExitFailure : kExitStartup, false};
  if (root_) next = std::min(next, root_->next_tick(vote_open));
  return std::min({next, observer_.next_tick(), participant_.next_tick(), life_.next_tick(now_),
                   chore_deadline_}) -
         clock_offset_;
}

void Node::forgive(Seconds suspension) {
  life_.forgive(suspension);
  observer_.forgive(suspension);
  chore_deadline_ += suspension;
  if (root_) root_->conductor().forgive(suspension);
}

// Deadlines must go on working even then, so time never runs backwards for the cores.
void Node::set_clock(Instant reading) {
  if (const Seconds step_back = now_ - (reading + clock_offset_); step_back > Seconds{1e-6}) {
    observer_.note({fmt::format("the monotonic clock went back by {:g} s", step_back.count())});
    clock_offset_ += step_back;
  }
  now_ = std::max(now_, reading + clock_offset_);
}

void Node::queue(Actions actions) {
  for (Action& action : actions) actions_.push_back(std::move(action));
}

void Node::settle() {
  while (!actions_.empty() && !departure_) {
    Action action = std::move(actions_.front());
    actions_.pop_front();
    carry_out(std::move(action));
  }
}

void Node::note_traffic(const Message& message) {
  if (std::holds_alternative<Keepalive>(message)) return;
  (std::holds_alternative<Work>(message) ? worked_at_ : active_at_) = now_;
}

void Node::dispatch(Rank from, Message message) {
  note_traffic(message);
  const bool to_participant = from == kRoot && !self_.is_worker;
  const auto accept = [this](bool rightful) {
    if (!rightful) ++dropped_;
    return rightful;
  };
  const auto for_participant = [&](const auto& order) {
    if (accept(to_participant)) queue(participant_.receive(order, now_));
  };
  const auto for_conductor = [&](const auto& answer) {
    if (accept(root_.has_value())) queue(root_->conductor().receive(from, answer, now_));
  };
  std::visit(Overloaded{
                 [&](const Summons& summons) { for_participant(summons); },
                 [&](const Order& order) { for_participant(order); },
                 [&](const Ruling& ruling) { for_participant(ruling); },
                 [&](const Inquiry& inquiry) {
                   const std::string call =
                       observer_.awaits_heartbeat() ? "the heartbeat of its lease" : machine_.current_call();
                   if (accept(to_participant)) queue(participant_.receive(inquiry, call, now_));
                 },
                 [&](const Membership& membership) { for_conductor(membership); },
                 [&](const Findings& findings) { for_conductor(findings); },
                 [&](const Alarm& alarm) { for_conductor(alarm); },
                 [&](const Excuse& excuse) { for_conductor(excuse); },
                 [&](const Keepalive& keepalive) { life_.receive(from, keepalive); },
                 [&](Farewell& farewell) { life_.receive(from, std::move(farewell)); },
                 [&](const StopRequest& request) {
                   if (!accept(root_.has_value())) return;
                   End wish{request.reason};
                   if (request.error) wish.errors.push_back(*request.error);
                   // A worker whose master is silent must hear that the root is not.
                   queue({std::move(wish), Send{from, Keepalive{}}});
                 },
                 [&](const Stop& stop) {
                   if (accept(from == kRoot || life_.is_parent(from))) obey(stop);
                 },
                 [&](const Leave& leave) {
                   if (!accept(life_.is_parent(from) && life_.state() == LifeCycle::State::kParted)) return;
                   for (Action& action : life_.pass_on(leave)) carry_out(std::move(action));
                   departure_ = {leave.exit_code};
                 },
                 [&](Work& work) {
                   if (work_begun()) return workload_->receive(from, work.payload, now_);
                   if (accept(workload_ != nullptr)) early_work_.emplace_back(from, std::move(work.payload));
                 },
             },
             message);
}

void Node::carry_out(Action action) {
  std::visit(Overloaded{
                 [&](Send& send) {
                   if (send.to == self_.rank) return dispatch(self_.rank, std::move(send.message));
                   note_traffic(send.message);
                   machine_.send(send.to, encode(send.message));
                 },
                 [&](const Observe& observe) {
                   if (observe.generation == 0) return observer_.observe_at_start(now_);
                   observer_.observe_again(labour_ == Labour::kWorking ? workload_.get() : nullptr, now_);
                 },
                 [&](Perform& order) {
                   machine_.on_disk([this, order = std::move(order)](Disk& disk) -> Machine::Completion {
                     return [this, ticket = order.ticket,
                             findings = perform(order.tasks, order.stamp, disk)](Instant now) {
                       set_clock(now);
                       queue(participant_.performed(ticket, findings, now_));
                     };
                   });
                 },
                 [&](const Emit& emit) { machine_.emit(emit.record); },
                 [&](const Proved& /*unused*/) { start_work(); },
                 [&](End& wish) { end(std::move(wish)); },
             },
             action);
}

void Node::start_work() {
  if (!workload_ || labour_ != Labour::kWaiting) return;
  labour_ = Labour::kWorking;
  workload_->start(now_);
  for (const auto& [from, payload] : std::exchange(early_work_, {})) workload_->receive(from, payload, now_);
}

std::optional<WorkCounts> Node::own_work() const {
  return work_begun() && !self_.is_worker ? workload_->counts() : std::nullopt;
}

void Node::send(Rank to, std::string payload) { actions_.emplace_back(Send{to, Work{std::move(payload)}}); }

void Node::fail(Error error) {
  if (!error.rank) error.rank = self_.rank;
  if (error.host.empty() && error.rank == self_.rank) error.host = self_.host;
  actions_.emplace_back(End{StopReason::kFailure, {std::move(error)}});
}

void Node::finish(StopReason reason) { actions_.emplace_back(End{reason}); }

}  // namespace mpid
