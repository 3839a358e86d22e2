#include "campaign/guide.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <utility>

#include "campaign/coverage.hpp"
#include "campaign/policy.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign {
namespace {

/// The root hears from every master and tells every master, so the pause grows with their number.
constexpr Seconds kShortestPause{0.05};
constexpr Seconds kPausePerMaster{0.002};

constexpr std::uint64_t kAlikeReplaysBeforeWarning = 64;

Priority claim(const Bits& features, BitSet& known) {
  const std::size_t edges = new_edges(features, known).size();
  return known.add(features).empty() ? Priority::kOrdinary : priority_for(edges);
}

}  // namespace

Guide::Guide(const MasterConfig& config)
    : config_(config), pause_(std::max(kShortestPause, config.ownership.size() * kPausePerMaster)) {}

void Guide::restore(const Recovered& recovered, Now now, Actions& out) {
  if (!config_.settings.guided()) return;
  if (recovered.last_find) {
    last_find_ = now.real - recovered.last_find->age;
    edges_at_last_find_ = recovered.last_find->edges;
  }
  solved(recovered.solved);
  share(out);
}

Appraisal Guide::appraise(Replay replay, bool coverage_varies, Bits& claimed, Actions& out) {
  if (!coverage_varies && ++alike_replays_ == kAlikeReplaysBeforeWarning) {
    out.emplace_back(LogLine{
        LogLevel::kWarn,
        fmt::format(
            "the coverage target has not told {} inputs apart on {}, so all outputs are kept; check that "
            "`{}` reads {}, and ends well within --replay-timeout",
            alike_replays_, config_.host, fmt::join(config_.settings.coverage_command(), " "),
            takes_file(config_.settings.target) ? "the file at @@"
                                                : "standard input (a libFuzzer harness needs @@)")});
  }
  switch (replay.end) {
    // What a death covers is counted apart, or it would hide the first input that survives those edges.
    // Most outputs of such an input die too, so only a new edge makes it worth an early run.
    case Replay::End::kDied: {
      const bool new_edge = claim(replay.features, of_deaths_) <= Priority::kNewEdge;
      return {.priority = new_edge ? Priority::kNewEdge : Priority::kOrdinary,
              .symptom = std::move(replay.symptom)};
    }
    case Replay::End::kSlow: return {.pass = kLastPass};
    case Replay::End::kUnmeasured: return {.needs_replay = true};
    case Replay::End::kExited: break;
  }
  const Bits added = claimed_.missing(replay.features);
  claimed.insert(claimed.end(), added.begin(), added.end());
  return {.priority = claim(added, claimed_), .expendable = added.empty() && coverage_varies};
}

// After a resume the corpus is replayed, and what that finds again is no find.
void Guide::stored(const Bits& features, bool by_solver, Now now) {
  const std::uint64_t edges_before = counts_.edges;
  // The features of several inputs may name one word more than once.
  for (const BitWord& word : features) {
    counts_.edges += new_edges({word}, durable_).size();
    for (const BitWord& added : durable_.add({word})) {
      counts_.features += std::popcount(added.bits);
      unshared_features_.add({added});
    }
  }
  if (counts_.edges == edges_before) return;
  solver_found_ = solver_found_ || by_solver;
  if (!is_root() || (!by_solver && counts_.edges <= edges_at_last_find_)) return;
  last_find_ = now.real;
  edges_at_last_find_ = counts_.edges;
  unnoted_ = true;
}

void Guide::solved(const Bits& bits) { unshared_solved_.add(solved_.add(bits)); }

void Guide::receive(const Share& share, Now now) {
  claimed_.add(share.news.features);
  if (!is_root()) return void(solved_.add(share.news.solved));
  solved(share.news.solved);
  stored(share.news.features, share.solver_found, now);
}

News Guide::news_for(Rank worker) {
  Told& told = told_[worker];
  return {claimed_.since(std::exchange(told.features, claimed_.version())),
          solved_.since(std::exchange(told.solved, solved_.version()))};
}

bool Guide::has_news() const {
  return unnoted_ || unshared_features_.version() > 0 || unshared_solved_.version() > 0;
}

void Guide::advance(Instant now, bool skip_pause, Actions& out) {
  if (next_tick() == kNever || (now < next_tick() && !skip_pause)) return;
  pause_until_ = now + pause_;
  share(out);
  noting_ = std::exchange(unnoted_, false);
  if (noting_) out.emplace_back(NoteCoverage{edges_at_last_find_});
}

void Guide::share(Actions& out) {
  const Share message{
      {std::exchange(unshared_features_, {}).all(), std::exchange(unshared_solved_, {}).all()},
      std::exchange(solver_found_, false)};
  for (const Rank master : is_root() ? config_.ownership.masters(1) : std::vector{kRoot}) {
    if (master != config_.self) out.emplace_back(Send{master, message});
  }
}

std::optional<CoverageCounts> Guide::counts(Now now) const {
  if (!is_root() || !config_.settings.guided()) return std::nullopt;
  CoverageCounts counts = counts_;
  if (last_find_) counts.since_last_find = now.real - *last_find_;
  return counts;
}

}  // namespace mpid::campaign
