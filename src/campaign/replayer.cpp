#include "campaign/replayer.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"

namespace mpid::campaign {
namespace {

/// In a row. Each input is tried twice, and the worker follows one that fails with an empty one.
constexpr std::size_t kMostLosses = 8;

/// The processes that a replay leaves behind end only with its server.
constexpr std::size_t kReplaysPerServer = 256;

}  // namespace

void Replayer::begin(std::string_view input, Instant now, RunActions& out) {
  input_ = input;
  limit_ = std::min(settings_.replay_timeout, settings_.run_timeout);
  repeated_ = false;
  attempt(now, out);
}

void Replayer::attempt(Instant now, RunActions& out) {
  heard_.clear();
  if (state_ == State::kNoServer) {
    state_ = State::kGreeting;
    stopped_ = replied_ = false;
    replays_ = pauses_in_a_row_ = 0;
    deadline_ = now + settings_.run_timeout;
    out.emplace_back(StartServer{});
    return;
  }
  if (++replays_ > kReplaysPerServer) {
    state_ = State::kWornOut;
    return stop(out);
  }
  state_ = State::kChildRuns;
  deadline_ = now + limit_;
  out.emplace_back(PrepareReplay{input_, map_size_});
  out.emplace_back(TellServer{afl::kRunOrder});
}

std::optional<Replayer::Outcome> Replayer::handle(RunEvent event, Instant now, RunActions& out) {
  if (auto* gone = std::get_if<ServerGone>(&event)) return server_gone(std::move(gone->exit), now, out);
  if (auto* traced = std::get_if<Traced>(&event)) {
    losses_ = 0;
    const TargetEnd child{std::move(traced->exit)};
    if (child.may_be_ended_from_outside()) return Outcome{};
    return Outcome{child.died() ? Replay::End::kDied : Replay::End::kExited, std::move(traced->features),
                   child, std::nullopt, !persistent_ || pauses_in_a_row_ > 1};
  }
  if (const auto* said = std::get_if<ServerSaid>(&event)) {
    if (!stopped_) hear(said->bytes, now, out);
  } else if (now >= deadline_) {
    stop(out);
  }
  return std::nullopt;
}

void Replayer::hear(std::string_view bytes, Instant now, RunActions& out) {
  heard_ += bytes;
  if (state_ == State::kChildRuns) return hear_of_child(out);
  const Result<afl::Greeting, std::string> greeting = afl::read_greeting(heard_);
  if (!greeting) {
    refusal_ = greeting.error();
    return stop(out);
  }
  if (greeting->reply && !std::exchange(replied_, true)) out.emplace_back(TellServer{*greeting->reply});
  if (greeting->length == 0) return;
  map_size_ = greeting->map_size;
  state_ = State::kReady;
  attempt(now, out);
}

void Replayer::hear_of_child(RunActions& out) {
  std::optional<afl::ChildEnd> end = afl::read_child_end(heard_);
  if (!end) return;
  state_ = State::kReady;
  // A batch system that suspends the job stops a child too, in the middle of its input.
  persistent_ = persistent_ || (end->paused && repeated_);
  if (end->paused && !persistent_) return stop(out);
  pauses_in_a_row_ = end->paused ? pauses_in_a_row_ + 1 : 0;
  deadline_ = kNever;
  out.emplace_back(ReadTrace{map_size_, std::move(end->exit)});
}

void Replayer::stop(RunActions& out) {
  stopped_ = true;
  deadline_ = kNever;
  out.emplace_back(StopServer{});
}

std::optional<Replayer::Outcome> Replayer::server_gone(ProcessExit exit, Instant now, RunActions& out) {
  const State was = std::exchange(state_, State::kNoServer);
  deadline_ = kNever;
  if (!refusal_.empty()) return fault(std::exchange(refusal_, {}), exit);
  if (was == State::kWornOut) {
    attempt(now, out);
    return std::nullopt;
  }
  const TargetEnd server{std::move(exit)};
  // A server that has worked before may only have had bad luck.
  if (was == State::kGreeting && map_size_ == 0 && !server.may_be_ended_from_outside())
    return fault(why_no_greeting(server.exit), server.exit);

  const bool child_was_slow = was == State::kChildRuns && stopped_ && !heard_.empty();
  if (child_was_slow) {
    if (repeated_ || !server.began_sanitizer_report()) return Outcome{Replay::End::kSlow};
    limit_ = settings_.run_timeout;  // The symbols of a report can take seconds.
  } else if (++losses_ >= kMostLosses) {
    return fault(was == State::kGreeting ? why_no_greeting(server.exit)
                                         : "has a fork server that dies or hangs on every input",
                 server.exit);
  }
  if (std::exchange(repeated_, true)) return Outcome{};
  attempt(now, out);
  return std::nullopt;
}

std::string Replayer::why_no_greeting(const ProcessExit& exit) const {
  if (exit.kind == ProcessExit::Kind::kNotStarted)
    return fmt::format("cannot be run: {}: {}{}", exit.failed_call, errno_text(exit.code),
                       settings_.coverage_target.find('/') == std::string::npos
                           ? "; a name without a slash is looked for on PATH"
                           : "");
  const TargetEnd server{exit};
  if (server.failed_to_load()) return "cannot be run: a program or library that it needs is missing";
  const std::string how = stopped_ ? fmt::format("within -t {:g} s", settings_.run_timeout.count())
                                   : "before it " + server.ending_text();
  return fmt::format(
      "started no fork server {}, so it is probably not instrumented; build it with afl-clang-fast", how);
}

Replayer::Outcome Replayer::fault(const std::string& what, const ProcessExit& exit) const {
  return {.fault = Error{.category = Category::kTarget,
                         .detail = fmt::format("{} {} {}. {}", kCoverageFault, settings_.coverage_target,
                                               what, last_words(exit))}};
}

}  // namespace mpid::campaign
