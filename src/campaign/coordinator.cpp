#include "campaign/coordinator.hpp"

#include <algorithm>
#include <utility>

namespace mpid::campaign {

void Coordinator::deal(const Inventory& inventory, Actions& out) const {
  std::map<Rank, Inventory> parts;
  for (const Digest& hash : inventory.done) parts[plan_.ownership.owner(hash)].done.push_back(hash);
  for (const Digest& hash : inventory.queued) parts[plan_.ownership.owner(hash)].queued.push_back(hash);
  for (auto& [owner, part] : parts) out.emplace_back(Send{owner, std::move(part)});
}

void Coordinator::begin(const Claimed& claimed, Actions& out) {
  if (plan_.max_runs) runs_left_ = *plan_.max_runs - std::min(*plan_.max_runs, claimed.history.runs);
  resumed_ = claimed.history.runs > 0;
  if (claimed.target_known) announce_fertile(out);
  for (const Rank master : plan_.ownership.masters()) out.emplace_back(Send{master, Begin{claimed.fence}});
}

void Coordinator::announce_fertile(Actions& out) {
  fertile_ = true;
  for (const Rank master : plan_.ownership.masters()) out.emplace_back(Send{master, Fertile{}});
}

void Coordinator::grant(Rank to, const AskRuns& ask, Actions& out) {
  const std::uint64_t count = std::min(ask.count, runs_left_.value());
  *runs_left_ -= count;
  out.emplace_back(Send{to, GrantRuns{count}});
}

void Coordinator::hear(Rank from, const Status& status, Instant now, Actions& out) {
  if (status.fertile && !fertile_) {
    vote_.call_off(now);  // The news releases records that masters have held back.
    announce_fertile(out);
  }
  if (over_) return;
  corpus_ += status.corpus - std::exchange(shares_[from], status.corpus);
  starved_ = starved_ || status.starved;
  if (remark_.empty()) remark_ = status.remark;

  if (plan_.max_corpus && corpus_ >= *plan_.max_corpus) {
    out.emplace_back(Finish{StopReason::kLimit});
    over_ = true;
  } else if (vote_.hear(from, status, patience(), now, out)) {
    out.push_back(conclusion());
    over_ = true;
  }
}

void Coordinator::advance(Instant now, Actions& out) {
  if (!over_) vote_.propose(patience(), now, out);
}

/// Waiting for new seeds makes sense only if they could be run, by a target that is not in doubt.
Seconds Coordinator::patience() const {
  const bool trusted = fertile_ || (resumed_ && remark_.empty());
  return trusted && runs_left_ != 0U ? plan_.max_idle : Seconds{};
}

Action Coordinator::conclusion() const {
  if (!fertile_ && !remark_.empty()) {
    const char* what = resumed_ ? "the changed target yielded no output: " : "no seed yielded any output: ";
    return Error{.category = Category::kTarget, .detail = what + remark_};
  }
  if (starved_) return Finish{StopReason::kLimit};
  if (corpus_ == 0) {
    return Error{.stage = Stage::kStartup,
                 .category = Category::kUsage,
                 .detail = "no seeds: the folder given with -i has no readable file within the size limit"};
  }
  return Finish{runs_left_ == 0U ? StopReason::kLimit : StopReason::kIdle};
}

}  // namespace mpid::campaign
