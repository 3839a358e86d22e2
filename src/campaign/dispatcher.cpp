#include "campaign/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

/// A worker that has its next inputs at hand never waits for a message.
constexpr std::size_t kMaxAssigned = 4;
constexpr std::size_t kReadAheadPerWorker = 16;
constexpr std::size_t kGuidedReadAheadPerWorker = 2;
constexpr std::size_t kMaxReadAheadBytes = 16U << 20U;
/// Small enough to spread a short queue over several masters.
constexpr std::size_t kInputsPerHandOver = 64;

/// A replay needs no permit.
std::uint64_t runs_among(const std::vector<Queued>& inputs) {
  return std::ranges::count(inputs, false, &Queued::needs_replay);
}

}  // namespace

Dispatcher::Dispatcher(const MasterConfig& config, Shard& shard, Vetting& vetting, Guide& guide)
    : settings_(config.settings),
      shard_(shard),
      vetting_(vetting),
      guide_(guide),
      limited_(config.settings.max_runs.has_value()) {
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
  std::size_t better = 0;
  for (Lane lane = 0; lane < kLanes; ++lane) {
    hand_out(lane, better, out);
    if (settings_.guided()) better += on_the_way(lane);
  }
  order_controls(now);
  read_ahead(out);
  // It asks only for inputs that it holds, so every run that is granted takes place.
  if (limited_ && !refused_ && asked_ == 0 && permits_ < ready_runs()) {
    asked_ = ready_runs() - permits_;
    out.emplace_back(Send{kRoot, AskRuns{asked_}});
  }
}

std::size_t Dispatcher::ready_runs() const {
  std::size_t count = 0;
  for (Lane lane = kSeedLane; lane < kLanes; ++lane) count += ready_[lane].tasks.size();
  return count;
}

std::size_t Dispatcher::on_the_way(Lane lane) const {
  const auto in_lane = [&](const Task& task) { return !task.control_for && lane_of(task.queued) == lane; };
  return shard_.arriving(lane) + shard_.waiting(lane) + std::ranges::count_if(loading_, in_lane);
}

std::size_t Dispatcher::backlog() const {
  return ready_[kReplayLane].tasks.size() + ready_runs() + shard_.waiting() +
         std::ranges::count(loading_, std::optional<Rank>(), &Task::control_for);
}

std::size_t Dispatcher::idle_workers() const {
  return std::ranges::count_if(assigned_, [this](const auto& entry) {
    return entry.second.empty() && vetting_.takes_inputs(entry.first);
  });
}

// Under guidance a worker gets its next run only when it is free, so that it is the best one by then, and
// comes with the latest solver map.
void Dispatcher::hand_out(Lane lane, std::size_t better, Actions& out) {
  const bool is_run = lane != kReplayLane;
  // What counts is the inputs that would run before this one. Among equals, it goes to a worker that is idle.
  const auto load = [&](const auto& entry) -> std::pair<std::size_t, std::size_t> {
    const std::vector<Queued>& assigned = entry.second;
    if (!vetting_.takes_inputs(entry.first)) return {kMaxAssigned, 0};
    const auto runs_before = [&](const Queued& other) { return lane != kSeedLane || lane_of(other) <= lane; };
    return {std::ranges::count_if(assigned, runs_before), assigned.size()};
  };
  for (Ready& ready = ready_[lane]; !ready.tasks.empty() && (!is_run || may_run()); ready.tasks.pop_front()) {
    if (settings_.guided() && is_run && idle_workers() <= better) return;
    const auto least = std::ranges::min_element(assigned_, {}, load);
    const std::size_t ahead = load(*least).first;
    // When few inputs are left, none is queued at a busy worker, whose run may be long.
    if (ahead >= kMaxAssigned || backlog() < ahead * (assigned_.size() - vetting_.retired_workers())) return;
    Task& task = ready.tasks.front();
    least->second.push_back(task.queued);
    ready.bytes -= task.content.size();
    out.emplace_back(Send{least->first, assignment(std::move(task), least->first)});
    permits_ -= limited_ && is_run ? 1 : 0;
  }
}

// Until some run has written an output, neither the map nor the cap may keep one from doing so.
Assign Dispatcher::assignment(Task task, Rank worker) {
  const Queued& queued = task.queued;
  Assign assign{.input = {queued.input, std::move(task.content)},
                .urgent = lane_of(queued) <= kSeedLane,
                .was_crash = queued.filed_in == Bucket::kCrashes,
                .replay_only = queued.needs_replay,
                .empty_map = queued.pass != kFirstPass || !vetting_.knows_an_output(),
                .news = guide_.news_for(worker)};
  if (const std::optional<Seconds> cap = cap_of(queued.pass, settings_))
    assign.cap = {*cap, !vetting_.knows_an_output()};
  return assign;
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
  std::size_t in_better_lanes = 0;
  for (Lane lane = 0; lane < kLanes; ++lane) {
    const bool guided_run = settings_.guided() && lane != kReplayLane;
    const std::size_t wanted =
        (guided_run ? kGuidedReadAheadPerWorker : kReadAheadPerWorker) * assigned_.size();
    const Ready& ready = ready_[lane];
    std::size_t count = ready.tasks.size() + (guided_run ? in_better_lanes : 0);
    in_better_lanes += ready.tasks.size() + shard_.waiting(lane);
    if (count > wanted / 2 || ready.bytes >= kMaxReadAheadBytes) continue;
    if (!settings_.guided() && refused_ && ready_runs() >= permits_) continue;
    for (; count < wanted && shard_.waiting(lane) > 0; ++count) loading_.push_back({shard_.take(lane)});
  }
  Load load;
  for (const Task& task : loading_) load.hashes.push_back(task.queued.input);
  if (!loading_.empty()) out.emplace_back(std::move(load));
}

std::vector<Queued> Dispatcher::loaded(Loaded batch) {
  ensure(batch.contents.size() <= loading_.size(), "only requested inputs are loaded");
  for (; loading_.size() > batch.contents.size(); loading_.pop_back()) {
    Task& unread = loading_.back();
    unread.control_for ? unread_controls_.push_front(std::move(unread)) : shard_.put_back(unread.queued);
  }
  std::vector<Queued> unusable;
  for (std::optional<std::string>& content : batch.contents) {
    Task task = std::move(loading_.front());
    loading_.pop_front();
    if (!content) {
      task.control_for ? vetting_.lose_control(*task.control_for) : unusable.push_back(task.queued);
      continue;
    }
    task.content = std::move(*content);
    if (task.control_for) {
      ready_controls_.push_back(std::move(task));
    } else {
      Ready& ready = ready_[lane_of(task.queued)];
      ready.bytes += task.content.size();
      ready.tasks.push_back(std::move(task));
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
  permits_ += limited_ ? runs_among(inputs) : 0;
}

std::optional<HandOver> Dispatcher::surrender() {
  // A permit must travel with an input, so none may be on its way here.
  if (!loading_.empty() || asked_ > 0) return std::nullopt;
  for (Ready& ready : ready_) {
    for (const Task& task : ready.tasks) shard_.put_back(task.queued);
    ready = {};
  }
  if (shard_.waiting() == 0) return std::nullopt;
  HandOver part;
  for (Lane lane = 0; lane < kLanes; ++lane) {
    while (shard_.waiting(lane) > 0 && part.inputs.size() < kInputsPerHandOver)
      part.inputs.push_back(shard_.take(lane));
  }
  part.permits = std::min(permits_, runs_among(part.inputs));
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
  const bool replays_wait = shard_.waiting(kReplayLane) > 0 || !ready_[kReplayLane].tasks.empty();
  return !vetting_.all_retired() &&
         ((out_of_runs() && !replays_wait) || std::ranges::none_of(assigned_, waits_for_input));
}

}  // namespace mpid::campaign
