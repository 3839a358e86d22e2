#include "campaign/dispatcher.hpp"

#include <algorithm>
#include <limits>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

/// A worker that has its next inputs at hand never waits for a message.
constexpr std::size_t kMaxAssigned = 4;
constexpr std::size_t kReadAheadPerWorker = 16;
constexpr std::size_t kMaxReadAheadBytes = 64U << 20U;

}  // namespace

Dispatcher::Dispatcher(const MasterConfig& config, Shard& shard)
    : shard_(shard), permits_(config.settings.max_runs ? 0 : std::numeric_limits<std::uint64_t>::max()) {
  for (const Rank worker : config.workers) workers_[worker] = {};
}

void Dispatcher::dispatch(Actions& out) {
  hand_out(out);
  if (refused_) return;
  read_ahead(out);
  // It asks only for inputs that it holds, so every run that is granted takes place.
  if (asked_ == 0 && permits_ < ready_.size()) {
    asked_ = ready_.size() - permits_;
    out.emplace_back(Send{kRoot, AskRuns{asked_}});
  }
}

void Dispatcher::hand_out(Actions& out) {
  const auto load = [](const auto& entry) {
    return entry.second.retired ? kMaxAssigned : entry.second.assigned.size();
  };
  while (!ready_.empty() && permits_ > 0) {
    const auto least = std::ranges::min_element(workers_, {}, load);
    // When few inputs are left, none is queued at a busy worker, whose run may be long.
    const std::size_t backlog = ready_.size() + loading_.size() + shard_.waiting();
    if (load(*least) >= kMaxAssigned || backlog < load(*least) * workers_.size()) return;
    least->second.assigned.push_back(ready_.front().hash);
    ready_bytes_ -= ready_.front().content.size();
    out.emplace_back(Send{least->first, Assign{std::move(ready_.front())}});
    ready_.pop_front();
    --permits_;
  }
}

void Dispatcher::read_ahead(Actions& out) {
  const std::size_t wanted = kReadAheadPerWorker * workers_.size();
  if (!loading_.empty() || ready_.size() > wanted / 2 || ready_bytes_ >= kMaxReadAheadBytes) return;
  while (shard_.waiting() > 0 && ready_.size() + loading_.size() < wanted) loading_.push_back(shard_.take());
  if (!loading_.empty()) out.emplace_back(Load{loading_});
}

void Dispatcher::loaded(Loaded batch) {
  ensure(batch.inputs.size() + batch.unusable.size() <= loading_.size(), "only requested inputs are loaded");
  for (const Digest& hash : batch.unusable) shard_.forget(hash);
  for (; loading_.size() > batch.inputs.size() + batch.unusable.size(); loading_.pop_back()) {
    shard_.put_back(loading_.back());
  }
  loading_.clear();
  ready_bytes_ += total_bytes(batch.inputs);
  for (Input& input : batch.inputs) ready_.push_back(std::move(input));
}

void Dispatcher::granted(const GrantRuns& grant) {
  ensure(grant.count <= asked_, "the root grants no more runs than were asked for");
  permits_ += grant.count;
  refused_ = grant.count < asked_;
  asked_ = 0;
}

void Dispatcher::reported(Rank worker, const Digest& input) {
  ensure(std::erase(workers_.at(worker).assigned, input) == 1, "a worker answers only for what it was given");
}

void Dispatcher::returned(Rank worker, const Digest& input) {
  reported(worker, input);
  workers_.at(worker).retired = true;
  shard_.put_back(input);
}

bool Dispatcher::assigned(Rank worker, const Digest& input) const {
  const auto found = workers_.find(worker);
  return found != workers_.end() && std::ranges::count(found->second.assigned, input) > 0;
}

std::size_t Dispatcher::busy_workers() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(workers_, [](const auto& entry) { return !entry.second.assigned.empty(); }));
}

bool Dispatcher::idle() const {
  return (out_of_runs() || (shard_.waiting() == 0 && ready_.empty())) && loading_.empty() &&
         busy_workers() == 0;
}

}  // namespace mpid::campaign
