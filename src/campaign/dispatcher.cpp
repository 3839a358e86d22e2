#include "campaign/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

/// A worker that has its next inputs at hand never waits for a message.
constexpr std::size_t kMaxAssigned = 4;
constexpr std::size_t kReadAheadPerWorker = 16;
constexpr std::size_t kMaxReadAheadBytes = 16U << 20U;
/// Small enough to spread a short queue over several masters.
constexpr std::size_t kInputsPerHandOver = 64;

}  // namespace

Dispatcher::Dispatcher(const MasterConfig& config, Shard& shard, Vetting& vetting)
    : shard_(shard), vetting_(vetting), limited_(config.settings.max_runs.has_value()) {
  for (const Rank worker : config.workers) assigned_[worker] = {};
}

void Dispatcher::dispatch(Instant now, Actions& out) {
  for (Task& task : std::exchange(ready_controls_, {})) {
    const Rank worker = task.control_for.value();
    out.emplace_back(Send{worker, Assign{.input = {task.queued.input, std::move(task.content)},
                                         .urgent = true,
                                         .control = true,
                                         .brief = vetting_.control_is_brief(worker)}});
  }
  if (vetting_.all_retired()) {
    for (const Task& task : std::exchange(unread_controls_, {}))
      vetting_.control_returned(task.control_for.value());
    return;
  }
  hand_out(true, out);
  hand_out(false, out);
  order_controls(now);
  read_ahead(out);
  // It asks only for inputs that it holds, so every run that is granted takes place.
  if (limited_ && !refused_ && asked_ == 0 && permits_ < ready()) {
    asked_ = ready() - permits_;
    out.emplace_back(Send{kRoot, AskRuns{asked_}});
  }
}

std::size_t Dispatcher::backlog() const {
  return ready() + shard_.waiting() + std::ranges::count(loading_, std::optional<Rank>(), &Task::control_for);
}

void Dispatcher::hand_out(bool urgent, Actions& out) {
  // What counts is the inputs that would run before this one. Among equals, it goes to a worker that is idle.
  const auto load = [&](const auto& entry) -> std::pair<std::size_t, std::size_t> {
    const std::vector<Queued>& assigned = entry.second;
    if (!vetting_.takes_inputs(entry.first)) return {kMaxAssigned, 0};
    return {urgent ? std::ranges::count(assigned, true, &Queued::urgent) : assigned.size(), assigned.size()};
  };
  for (std::deque<Task>& ready = ready_[urgent]; !ready.empty() && may_run(); ready.pop_front()) {
    const auto least = std::ranges::min_element(assigned_, {}, load);
    const std::size_t ahead = load(*least).first;
    // When few inputs are left, none is queued at a busy worker, whose run may be long.
    if (ahead >= kMaxAssigned || backlog() < ahead * (assigned_.size() - vetting_.retired_workers())) return;
    Task& task = ready.front();
    least->second.push_back(task.queued);
    ready_bytes_[urgent] -= task.content.size();
    out.emplace_back(Send{least->first, Assign{.input = {task.queued.input, std::move(task.content)},
                                               .urgent = urgent,
                                               .was_crash = task.queued.filed_in == Bucket::kCrashes}});
    permits_ -= limited_ ? 1 : 0;
  }
}

void Dispatcher::order_controls(Instant now) {
  const bool inputs_wait = backlog() > 0 && !out_of_runs();
  for (const auto& [worker, queue] : assigned_) {
    if (const auto control = vetting_.take_control(worker, inputs_wait || !queue.empty(), now))
      unread_controls_.push_back({{*control}, worker});
  }
}

void Dispatcher::read_ahead(Actions& out) {
  if (!loading_.empty()) return;
  loading_.swap(unread_controls_);
  const std::size_t wanted = kReadAheadPerWorker * assigned_.size();
  for (const bool urgent : {true, false}) {
    if (ready_[urgent].size() > wanted / 2 || ready_bytes_[urgent] >= kMaxReadAheadBytes) continue;
    if (refused_ && ready() >= permits_) continue;
    for (std::size_t count = ready_[urgent].size(); count < wanted && shard_.waiting(urgent) > 0; ++count)
      loading_.push_back({shard_.take(urgent)});
  }
  Load load;
  for (const Task& task : loading_) load.hashes.push_back(task.queued.input);
  if (!loading_.empty()) out.emplace_back(std::move(load));
}

std::vector<Digest> Dispatcher::loaded(Loaded batch) {
  ensure(batch.contents.size() <= loading_.size(), "only requested inputs are loaded");
  for (; loading_.size() > batch.contents.size(); loading_.pop_back()) {
    Task& unread = loading_.back();
    unread.control_for ? unread_controls_.push_front(std::move(unread)) : shard_.put_back(unread.queued);
  }
  std::vector<Digest> unusable;
  for (std::optional<std::string>& content : batch.contents) {
    Task task = std::move(loading_.front());
    loading_.pop_front();
    if (!content) {
      task.control_for ? vetting_.lose_control(*task.control_for) : unusable.push_back(task.queued.input);
      continue;
    }
    task.content = std::move(*content);
    if (task.control_for) {
      ready_controls_.push_back(std::move(task));
    } else {
      ready_bytes_[task.queued.urgent] += task.content.size();
      ready_[task.queued.urgent].push_back(std::move(task));
    }
  }
  return unusable;
}

void Dispatcher::granted(const GrantRuns& grant) {
  ensure(grant.count <= asked_, "the root grants no more runs than were asked for");
  permits_ += grant.count;
  refused_ = grant.count < asked_;
  asked_ = 0;
}

Queued Dispatcher::answered(Rank worker, const Digest& input) {
  std::vector<Queued>& assigned = assigned_.at(worker);
  const auto found = std::ranges::find(assigned, input, &Queued::input);
  ensure(found != assigned.end(), "a worker answers only for what it was given");
  const Queued queued = *found;
  assigned.erase(found);
  return queued;
}

void Dispatcher::requeue(const std::vector<Queued>& inputs) {
  for (const Queued& input : inputs) shard_.put_back(input);
  permits_ += limited_ ? inputs.size() : 0;
}

std::optional<HandOver> Dispatcher::surrender() {
  // A permit must travel with an input, so none may be on its way here.
  if (!loading_.empty() || asked_ > 0) return std::nullopt;
  for (std::deque<Task>& ready : ready_) {
    for (const Task& task : std::exchange(ready, {})) shard_.put_back(task.queued);
  }
  ready_bytes_ = {};
  if (shard_.waiting() == 0) return std::nullopt;
  HandOver part;
  while (shard_.waiting() > 0 && part.inputs.size() < kInputsPerHandOver)
    part.inputs.push_back(shard_.take(shard_.waiting(true) > 0));
  part.permits = std::min<std::uint64_t>(permits_, part.inputs.size());
  permits_ -= part.permits;
  return part;
}

void Dispatcher::adopt(const HandOver& part) {
  for (const Queued& input : part.inputs) shard_.put_back(input);
  permits_ += part.permits;
}

bool Dispatcher::assigned(Rank worker, const Digest& input) const {
  const auto found = assigned_.find(worker);
  return found != assigned_.end() && std::ranges::count(found->second, input, &Queued::input) > 0;
}

std::size_t Dispatcher::busy_workers() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(assigned_, [](const auto& entry) { return !entry.second.empty(); }));
}

bool Dispatcher::idle() const {
  if (!loading_.empty() || asked_ > 0 || busy_workers() > 0 || !vetting_.settled()) return false;
  if (backlog() == 0) return true;
  const auto waits_for_input = [this](const auto& entry) { return vetting_.takes_inputs(entry.first); };
  return !vetting_.all_retired() && (out_of_runs() || std::ranges::none_of(assigned_, waits_for_input));
}

}  // namespace mpid::campaign
