// A Node's way out: stop the work, put the files away, say farewell; and for the root, pronounce the verdict.
#include <fmt/core.h>

#include <algorithm>

#include "node/node.hpp"

namespace mpid {
namespace {

/// After a timeout the file system is likely to hang again, and the job must still end on time.
constexpr Seconds kChoreTimeAfterTimeout{0.5};

}  // namespace

void Node::end(End end) {
  if (root_) return queue(root_->end(std::move(end), now_));
  std::optional<Error> error;
  if (!end.errors.empty()) error = end.errors.front();
  if (!own_error_) own_error_ = error;
  queue({Send{kRoot, StopRequest{end.reason, error}}});
  if (!life_.orphaned()) return stop_work(error.has_value());
  if (error) machine_.log({LogLevel::kError, error->detail});
  obey({error});
}

void Node::obey(const Stop& stop) {
  const bool first = life_.state() == LifeCycle::State::kRunning;
  if (!first && (cause_ || !stop.cause)) return;
  cause_ = stop.cause;
  participant_.halt();
  stop_work(cause_.has_value());
  queue(life_.stop(cause_, now_));
  // NFS cannot remove a folder while any host has one of its files open.
  if (first && !self_.is_worker) begin_chore(closing_, Duty::kCloseAll);
}

void Node::stop_work(bool failed) {
  const Labour wanted = failed ? Labour::kWindingDownAfterFailure : Labour::kWindingDown;
  if (!work_begun()) {
    labour_ = Labour::kCancelled;
  } else if (labour_ < wanted) {
    labour_ = wanted;
    workload_->stop(failed, now_);
  }
}

void Node::begin_chore(Chore& chore, Duty duty) {
  chore = Chore::kRunning;
  const bool hung = cause_ && cause_->category == Category::kTimeout;
  chore_deadline_ = now_ + (hung ? kChoreTimeAfterTimeout : grace_ + kGraceStep);
  machine_.on_disk([this, &chore, duty](Disk& disk) -> Machine::Completion {
    return [this, &chore, findings = perform({{duty}}, {}, disk)](Instant /*now*/) {
      if (chore != Chore::kRunning) return;
      chore = Chore::kDone;
      chore_deadline_ = kNever;
      for (const Finding& finding : findings) {
        machine_.log({LogLevel::kWarn, "could not remove the scratch folder: " + finding.call});
      }
    };
  });
}

bool Node::chore_over(Chore& chore) {
  if (chore == Chore::kRunning && now_ >= chore_deadline_) {
    chore = Chore::kAbandoned;
    chore_deadline_ = kNever;
    machine_.log({LogLevel::kWarn, fmt::format("{} may leave scratch files behind: it is still in {}",
                                               self_.host, machine_.current_call())});
  }
  return chore != Chore::kRunning;
}

void Node::wind_down() {
  if (life_.state() == LifeCycle::State::kStopping) {
    const bool files_over = chore_over(closing_);
    const bool work_over = !work_begun() || workload_->stopped() || now_ >= life_.own_deadline();
    if (!files_over || !work_over || !life_.children_done(now_)) return;
    farewell_ = life_.part(own_farewell());
    queue(life_.take_leave(*farewell_));
    settle();
    if (root_ && root_->conductor().used_scratch() && closing_ == Chore::kDone) {
      begin_chore(removal_, Duty::kRemoveScratch);
    }
  }
  if (root_ && farewell_ && !departure_ && chore_over(removal_)) pronounce(*farewell_);
}

Farewell Node::own_farewell() const {
  const bool work_stopped = !work_begun() || workload_->stopped();
  Farewell farewell{.workers_acked = self_.is_worker && work_stopped ? 1U : 0U,
                    .dropped_messages = dropped_ + participant_.dropped(),
                    .all_can_leave = work_stopped && closing_ != Chore::kAbandoned,
                    .metrics = participant_.metrics(),
                    .cause = cause_,
                    .work = own_work()};
  // The farewell takes another way to the root than the request to stop, and may overtake it.
  if (own_error_) farewell.errors.push_back(*own_error_);
  if (!work_stopped) {
    farewell.errors.push_back(
        {.stage = Stage::kShutdown,
         .category = Category::kTimeout,
         .rank = self_.rank,
         .host = self_.host,
         .detail = fmt::format("rank {} on {} could not wind its work down within {:g} s", self_.rank,
                               self_.host, grace_.count())});
  }
  return farewell;
}

void Node::pronounce(const Farewell& all) {
  if (!root_) return;
  const int exit_code = machine_.pronounce(root_->verdict(all));
  const bool together = all.all_can_leave && removal_ != Chore::kAbandoned;
  if (together) queue(life_.pass_on({exit_code}));
  settle();
  departure_ = {exit_code, together};
}

}  // namespace mpid
