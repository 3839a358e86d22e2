#include "job/closing.hpp"

namespace mpid {

void Closing::begin(StopReason reason, Instant now) {
  ensure(!begun(), "a job closes once");
  state_ = State::kEndingCommand;
  reason_ = reason;
  deadline_ = now + time_to_end_command(settings_);
  coordinator_.stop_renewing();
}

// One call may take it through several states, which come in the order of this function. A witness that has
// died must not make the proof run out of time, so the waits for one end early. A renewal that is cut short
// while a double grant is in doubt would fail the job, so that one may use most of the time.
void Closing::tick(bool command_gone, Now now, ProofActions& out) {
  if (!under_way()) return;
  const Seconds margin = time_for_closing_proof(settings_) / 10;
  if (state_ == State::kEndingCommand && command_gone) {
    state_ = State::kAwaitingRenewal;
    deadline_ = now.running + time_for_closing_proof(settings_);
    coordinator_.limit_wait_for_witnesses(
        {.plain = now.running + margin, .in_doubt = deadline_ - 3 * margin});
  }
  if (state_ == State::kAwaitingRenewal && !coordinator_.in_flight()) {
    state_ = State::kProving;
    coordinator_.limit_wait_for_witnesses({.plain = deadline_ - margin, .in_doubt = deadline_ - margin});
    coordinator_.begin_closing_generation(now, out);
  }
  if (state_ == State::kProving && !coordinator_.in_flight()) {
    state_ = State::kPassed;
  } else if (now.running >= deadline_) {
    state_ = State::kUnfinished;
  }
  if (!under_way()) out.emplace_back(StopRequest{reason_});
}

void Closing::abandon() {
  if (under_way()) state_ = State::kUnfinished;
}

}  // namespace mpid
