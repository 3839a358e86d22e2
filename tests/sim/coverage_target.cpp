#include "sim/coverage_target.hpp"

#include "campaign/coverage.hpp"

namespace mpid::sim {
namespace {

using enum Target::CoverageDefect;

constexpr std::uint32_t kMapSize = 50;
constexpr std::uint32_t kHello = 0x41464c01;
constexpr std::uint32_t kChildId = 4711;
constexpr std::uint32_t kStopped = 0x137f;
const ProcessExit kKilled{ProcessExit::Kind::kSignalled, SIGKILL};

}  // namespace

void ModelCoverageTarget::start() {
  world_.require(!std::exchange(alive_, true), "a worker has one fork server");
  const auto defect = world_.target.coverage_defects.find(host_);
  defect_ = defect == world_.target.coverage_defects.end() ? std::nullopt : std::optional(defect->second);
  if (defect_ == kNotInstrumented) return soon([this] { die({ProcessExit::Kind::kExited, 1}); });
  awaits_reply_ = world_.target.newer_handshake;
  if (defect_ != kNeverGreets) say({awaits_reply_ ? kHello : 0xc2000001 | (kMapSize - 1) << 1U});
}

void ModelCoverageTarget::stop() {
  if (alive_)
    soon([this] { die({.kind = ProcessExit::Kind::kSignalled, .code = SIGKILL, .stopped = true}); });
}

void ModelCoverageTarget::prepare(std::string_view input) {
  node_ =
      input.empty() || defect_ == kIgnoresInput ? std::nullopt : std::optional(std::stoi(std::string(input)));
  map_.assign(kMapSize, '\0');
}

void ModelCoverageTarget::tell(std::uint32_t word) {
  if (!alive_) return;
  if (!std::exchange(awaits_reply_, false)) return run_child();
  world_.require(word == ~kHello, "a hello is answered with its complement");
  say({0x801, kMapSize, 8, 0xdddddddd, 0xdddddddd, kHello});
}

void ModelCoverageTarget::run_child() {
  const bool mishap = world_.target.flaky_server && world_.dice.one_in(20);
  const Target::Replayed fate = node_ ? world_.target.nodes.at(*node_).replayed : Target::Replayed::kExits;
  if (defect_ == kNeverForks || (mishap && world_.dice.one_in(2))) return;
  if (mishap || fate == Target::Replayed::kKillsServer) return soon([this] { die(kKilled); });
  map_.back() = 1;  // The start of main.
  // Once for each worker, the job is suspended before a child has come to the code of its input.
  if (!world_.target.persistent && !world_.target.flaky_server && node_ && fate == Target::Replayed::kExits &&
      world_.dice.one_in(10) && !std::exchange(was_suspended_, true))
    return say({kChildId, kStopped});
  if (node_)
    map_.at(world_.target.nodes.at(*node_).edge) = static_cast<char>(world_.target.nodes.at(*node_).hits);
  if (fate == Target::Replayed::kIsSlow) return say({kChildId});
  const bool dies = fate == Target::Replayed::kCrashes || defect_ == kAlwaysDies;
  const std::uint32_t clean_end = world_.target.persistent ? kStopped : 1U << 8U;
  say({kChildId, dies ? SIGSEGV | 0x80U : clean_end});
}

campaign::Traced ModelCoverageTarget::read_trace(campaign::ReadTrace request) const {
  world_.require(request.map_size == kMapSize, "the size of the map is read from the greeting");
  return {campaign::features_of(map_), std::move(request.exit)};
}

// The bytes arrive in two pieces, which need not end at a word.
void ModelCoverageTarget::say(const std::vector<std::uint32_t>& words) {
  const std::string bytes(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::uint32_t));
  const std::size_t cut = 1 + world_.dice.below(bytes.size() - 1);
  soon([this, bytes, cut] {
    events_.emplace_back(campaign::ServerSaid{bytes.substr(0, cut)});
    events_.emplace_back(campaign::ServerSaid{bytes.substr(cut)});
  });
}

void ModelCoverageTarget::die(const ProcessExit& exit) {
  alive_ = false;
  ++server_;
  events_.emplace_back(campaign::ServerGone{exit});
}

void ModelCoverageTarget::soon(const std::function<void()>& event) {
  process_.after(world_.dice.up_to(Seconds{0.002}), [this, event, server = server_] {
    if (server != server_) return;
    event();
    wake_();
  });
}

std::optional<campaign::RunEvent> ModelCoverageTarget::take_event() {
  if (events_.empty()) return std::nullopt;
  campaign::RunEvent event = std::move(events_.front());
  events_.pop_front();
  return event;
}

}  // namespace mpid::sim
