#include "campaign/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "campaign/coverage.hpp"
#include "campaign/policy.hpp"

namespace mpid::campaign {

void enqueue(std::deque<Assign>& waiting, Assign assign) {
  const auto place = assign.urgent ? std::ranges::find(waiting, false, &Assign::urgent) : waiting.end();
  waiting.insert(place, std::move(assign));
}

void Worker::take(Assign assign) {
  covered_.add(assign.news.features);
  solved_.add(assign.news.solved);
  phase_ = Phase::kNew;
  report_ = {assign.input.hash, assign.control};
  first_death_.reset();
  assign_ = std::move(assign);
}

RunActions Worker::handle(RunEvent event, Now now) {
  RunActions out;
  if (phase_ == Phase::kRunning) {
    pass_to_run(std::move(event), now, out);
  } else if (std::holds_alternative<WindDown>(event)) {
    give_back(std::nullopt, out);
  } else if (const auto* error = std::get_if<IoError>(&event)) {
    out.emplace_back(RunResult{
        Error{.error_number = error->number, .detail = "a worker cannot replay: " + error->text()}});
  } else if (phase_ == Phase::kNew) {
    begin(now, out);
  } else if (phase_ == Phase::kReadingMap) {
    // The map of a capped run hides the branch that it was solving, and a finding gets no retry.
    if (!report_.capped || !report_.symptom)
      report_.solved = solved_.add(std::get<SolverMapRead>(event).bits);
    begin_replays(now.running, out);
  } else if (auto outcome = replayer_.handle(std::move(event), now.running, out)) {
    replayed(std::move(*outcome), now.running, out);
  }
  return out;
}

void Worker::begin(Now now, RunActions& out) {
  if (assign_.replay_only) return begin_replays(now.running, out);
  if (settings_.guided() && settings_.solver_map && !assign_.control)
    out.emplace_back(WriteSolverMap{assign_.empty_map ? Bits{} : solved_.all()});
  if (settings_.guided() && !has_exited_ && !assign_.control) probes_ = {"", assign_.input.content};
  phase_ = Phase::kRunning;
  run_.emplace(settings_, std::exchange(assign_, {}));
  pass_to_run(Tick{}, now, out);
}

void Worker::pass_to_run(RunEvent event, Now now, RunActions& out) {
  std::ranges::move(run_->handle(std::move(event), now), std::back_inserter(out));
  auto* result = out.empty() ? nullptr : std::get_if<RunResult>(&out.back());
  if (result == nullptr) return;
  run_.reset();
  auto* report = *result ? std::get_if<RunReport>(&**result) : nullptr;
  if (report == nullptr || report->control || !settings_.guided()) return;
  report_ = std::move(*report);
  phase_ = Phase::kReadingMap;
  out.back() = ReadSolverMap{};
}

void Worker::begin_replays(Instant now, RunActions& out) {
  replays_until_ = now + kTimeoutsForReplays * settings_.run_timeout;
  replay_next(now, out);
}

std::string_view Worker::subject() const {
  return assign_.replay_only ? assign_.input.content : report_.outputs.at(report_.replays.size()).content;
}

// The master asks again for each output that is left unmeasured.
void Worker::replay_next(Instant now, RunActions& out) {
  const std::size_t wanted = assign_.replay_only ? 1 : report_.outputs.size();
  const bool out_of_time = now >= replays_until_ && !assign_.replay_only && !first_death_;
  if (report_.replays.size() == wanted || out_of_time) {
    report_.replays.resize(wanted);
    report_.coverage_varies = coverage_varies_;
    out.emplace_back(RunResult{std::move(report_)});
    return;
  }
  phase_ = probes_.empty() ? Phase::kReplaying : Phase::kReplayingProbe;
  replayer_.begin(probes_.empty() ? subject() : probes_.front(), now, out);
}

void Worker::replayed(Replayer::Outcome outcome, Instant now, RunActions& out) {
  if (outcome.fault) return give_back(std::move(outcome.fault), out);
  if (outcome.end == Replay::End::kExited) note_exit(outcome);
  if (phase_ == Phase::kReplayingProbe) {
    probes_.pop_front();
    return replay_next(now, out);
  }

  // If the server has failed, the empty input shows whether that was this input's doing.
  if (outcome.end == Replay::End::kUnmeasured) probes_.emplace_back();
  const bool died = outcome.end == Replay::End::kDied;
  if (const auto first = std::exchange(first_death_, std::nullopt)) {
    report_.replays.push_back(death(died ? FindingKind::kCrash : FindingKind::kNotRepeated, *first));
  } else if (!died) {
    report_.replays.push_back({outcome.end, covered_.add(outcome.features)});
  } else if (has_exited_) {
    first_death_ = std::move(outcome);
  } else {
    report_.replays.emplace_back();
  }
  replay_next(now, out);
}

void Worker::note_exit(const Replayer::Outcome& outcome) {
  has_exited_ = true;
  if (!outcome.comparable) return;
  if (!first_trace_) first_trace_ = outcome.features;
  coverage_varies_ = coverage_varies_ || outcome.features != *first_trace_;
}

// Two bugs that die silently of one signal can still be told apart, if each lies behind an edge of its own.
Replay Worker::death(FindingKind kind, const Replayer::Outcome& outcome) const {
  CampaignSettings unlimited = settings_;
  unlimited.memory_limit.reset();
  Symptom symptom = symptom_of(kind, outcome.child, subject(), unlimited);
  const std::vector<std::uint32_t> fatal_edges = new_edges(outcome.features, covered_);
  if (symptom.error_tail.empty() && !fatal_edges.empty())
    symptom.cause += fmt::format(" behind edge {}", fatal_edges.back());
  return {Replay::End::kDied, covered_.missing(outcome.features), std::move(symptom)};
}

void Worker::give_back(std::optional<Error> fault, RunActions& out) const {
  out.emplace_back(RunResult{Returned{report_.input, report_.control, std::move(fault)}});
}

}  // namespace mpid::campaign
