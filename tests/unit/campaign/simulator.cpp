#include "unit/campaign/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/wire.hpp"
#include "campaign/journal_format.hpp"

namespace mpid::campaign::simulation {
namespace {

// In the order of the variants.
constexpr std::array<const char*, std::variant_size_v<Message>> kMessageNames{
    "Assign", "Report",  "Returned", "Offer",     "Stored", "Inventory",
    "Begin",  "Fertile", "AskRuns",  "GrantRuns", "Poll",   "Status"};
constexpr std::array<const char*, std::variant_size_v<Action>> kActionNames{
    "Send", "Claim", "Join", "Heartbeat", "Publish", "Load", "Append", "ScanSeeds", "Finish", "Error", "Log"};

bool carries_work(const Message& message) {
  return std::holds_alternative<Assign>(message) || std::holds_alternative<Report>(message) ||
         std::holds_alternative<Offer>(message) || std::holds_alternative<Stored>(message);
}

}  // namespace

Input input_of(int node) { return Input::of(std::to_string(node)); }

std::set<Digest> Graph::reachable(std::vector<int> from) const {
  std::set<Digest> reached;
  while (!from.empty()) {
    const int node = from.back();
    from.pop_back();
    if (!reached.insert(input_of(node).hash).second) continue;
    from.insert(from.end(), outputs.at(node).begin(), outputs.at(node).end());
  }
  return reached;
}

int World::pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

Seconds World::delay() {
  const int scale = pick(0, 9) == 0 ? 100 : 1;
  return Seconds{1e-5 * pick(1, 300) * scale};
}

void World::at(Instant when, std::function<void()> happening) {
  agenda_.emplace(std::max(when, now_), std::move(happening));
}

void World::run_until(const std::function<bool()>& done) {
  const Instant limit = now_ + Seconds{3600};
  for (int steps = 0; !done(); ++steps) {
    require(!agenda_.empty() && now_ < limit && steps < 1'000'000, "a job ends");
    const auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
  }
}

void World::note(const std::string& line) {
  trace_.push_back(fmt::format("{:.5f} {}\n", now_.time_since_epoch().count(), line));
}

void World::require(bool holds, const std::string& promise) const {
  if (holds) return;
  std::string text = "broken promise: " + promise + "\n";
  for (auto line = trace_.end() - std::min<long>(60, std::ssize(trace_)); line != trace_.end(); ++line) {
    text += *line;
  }
  throw std::logic_error(text);
}

Job::Job(World& world, const std::vector<int>& workers, const Plan& limits) : world_(world), plan_(limits) {
  const auto masters = static_cast<Rank>(workers.size());
  for (Rank rank = 0; rank < masters; ++rank) plan_.ownership.add(rank, workers.at(rank));
  for (int node = 0; node < std::ssize(world.graph.ends); ++node) nodes_[input_of(node).hash] = node;
  Rank next_worker = masters;
  for (Rank rank = 0; rank < masters; ++rank) {
    Plan plan = plan_;
    plan.self = rank;
    for (int count = 0; count < workers.at(rank); ++count) {
      plan.workers.push_back(next_worker);
      workers_[next_worker++].master = rank;
    }
    masters_[rank].core = std::make_unique<Master>(plan);
    later({}, [this, rank] { feed(rank, Tick{}); });
  }
}

void Job::later(Seconds delay, std::function<void()> happening) {
  world_.at(world_.now() + delay, [this, happening = std::move(happening)] {
    if (!killed_) happening();
  });
}

void Job::feed(Rank rank, Event event) {
  MasterRank& master = masters_.at(rank);
  if (const auto* seen = std::get_if<FenceSeen>(&event); seen != nullptr && seen->highest > fence_) {
    master.forbidden = true;
  }
  for (Action& action : master.core->handle(std::move(event), world_.now())) {
    if (action.index() > 0)
      world_.note(fmt::format("start {} rank {}: {}", fence_, rank, kActionNames.at(action.index())));
    std::visit([&](auto& each) { perform(rank, each); }, action);
  }
  // Only the ticks that the core asks for, so that a forgotten timer shows as a hang.
  const Instant wanted = master.core->next_turn();
  if (wanted >= master.tick_at) return;
  master.tick_at = wanted;
  later(wanted - world_.now() + Seconds{1e-6}, [this, rank, wanted] {
    if (masters_.at(rank).tick_at != wanted) return;
    masters_.at(rank).tick_at = kNever;
    feed(rank, Tick{});
  });
}

void Job::send(Rank from, Rank to, const Message& message) {
  world_.note(fmt::format("start {} rank {}: {} to {}", fence_, from, kMessageNames.at(message.index()), to));
  Instant& arrival = last_arrival_[{from, to}];
  arrival = std::max(arrival + Seconds{1e-6}, world_.now() + world_.delay());
  const int weight = carries_work(message) ? 1 : 0;
  work_in_flight_ += weight;
  later(arrival - world_.now(), [this, from, to, weight, bytes = wire::encode(message)] {
    work_in_flight_ -= weight;
    Message received = wire::decode<Message>(bytes).value();
    if (workers_.contains(to)) return work(to, std::get<Assign>(received).input);
    feed(to, Received{from, std::move(received)});
  });
}

void Job::work(Rank rank, const Input& input) {
  WorkerRank& worker = workers_.at(rank);
  worker.free_at = std::max(worker.free_at, world_.now()) + world_.delay();
  ++work_in_flight_;
  later(worker.free_at - world_.now(), [this, rank, input, &worker] {
    --work_in_flight_;
    if (worker.stopping) {
      assigned.erase(input.hash);
      return send(rank, worker.master, Returned{input.hash});
    }
    const int node = std::stoi(input.content);
    Report report{.input = input, .end = world_.graph.ends.at(node), .remark = "silence"};
    for (const int output : world_.graph.outputs.at(node)) report.outputs.push_back(input_of(output));
    report.wrote = !report.outputs.empty();
    send(rank, worker.master, report);
  });
}

/// The effect comes some time before its answer, so a kill can fall between the two.
void Job::on_disk(Rank rank, std::function<Event()> effect) {
  ++work_in_flight_;
  later(world_.delay(), [this, rank, effect = std::move(effect)] {
    later(world_.delay(), [this, rank, event = effect()] {
      --work_in_flight_;
      feed(rank, event);
    });
  });
}

void Job::require_right_to_work(Rank rank, const std::string& what) {
  const MasterRank& master = masters_.at(rank);
  world_.require(!master.forbidden, what + " only while the proof holds and no higher fence is seen");
  world_.require(world_.now() < master.lease_ends, what + " only under a lease");
}

void Job::perform(Rank rank, Send& action) {
  if (const auto* assign = std::get_if<Assign>(&action.message)) {
    const Digest& hash = assign->input.hash;
    require_right_to_work(rank, "an input is handed out");
    world_.require(!masters_.at(rank).stopping, "nothing is handed out after a stop");
    world_.require(plan_.ownership.owner(hash) == rank, "only its owner hands an input out");
    world_.require(!done_before_.contains(hash) && assigned.insert(hash).second, "an input runs once");
  } else if (const auto* offer = std::get_if<Offer>(&action.message)) {
    offers_[{rank, action.to, offer->ticket}] = offer->inputs;
  } else if (const auto* stored = std::get_if<Stored>(&action.message)) {
    for (const Input& input : offers_.at({action.to, rank, stored->ticket})) {
      world_.require(world_.shelves[Shelf::kCorpus].contains(input.hash), "what is acknowledged is durable");
    }
  }
  send(rank, action.to, action.message);
}

void Job::perform(Rank rank, Claim& /*action*/) {
  later(world_.delay(), [this, rank] {
    Claimed claimed{fence_ = ++world_.fence, {}};
    for (const DoneRecord& record : world_.journals) {
      done_before_.insert(record.input);
      count_run(record, claimed.history);
    }
    claimed.target_known = !world_.journals.empty() && !world_.target_changed;
    known_ = world_.shelves[Shelf::kCorpus];
    Inventory part;
    for (const Digest& hash : known_) {
      (done_before_.contains(hash) ? part.done : part.queued).push_back(hash);
      if (world_.pick(0, 7) == 0) feed(rank, std::exchange(part, {}));
    }
    feed(rank, part);
    feed(rank, claimed);
  });
}

void Job::perform(Rank rank, Join& /*action*/) {
  on_disk(rank, [] { return Joined{}; });
}

void Job::perform(Rank rank, Heartbeat& /*action*/) {
  if (masters_.at(rank).frozen) return;
  later(world_.delay(), [this, rank, began = world_.now()] {
    if (world_.fence == fence_) masters_.at(rank).lease_ends = began + plan_.lease_ttl;
    feed(rank, FenceSeen{world_.fence});
  });
}

void Job::perform(Rank rank, Publish& action) {
  require_right_to_work(rank, "an input is published");
  Published published{action.shelf, {}};
  for (const Input& input : action.inputs) {
    world_.require(sha256(input.content) == input.hash, "a file has the content that its name says");
    world_.require(action.shelf != Shelf::kCorpus || known_.insert(input.hash).second,
                   "a duplicate never reaches the disk");
    published.hashes.push_back(input.hash);
  }
  on_disk(rank, [this, published] {
    world_.shelves[published.shelf].insert(published.hashes.begin(), published.hashes.end());
    return published;
  });
}

void Job::perform(Rank rank, Load& action) {
  Loaded loaded;
  action.hashes.resize(world_.pick(1, static_cast<int>(action.hashes.size())));
  for (const Digest& hash : action.hashes) {
    world_.require(world_.shelves[Shelf::kCorpus].contains(hash), "only a durable input is read");
    loaded.inputs.push_back(input_of(nodes_.at(hash)));
  }
  on_disk(rank, [loaded] { return loaded; });
}

void Job::perform(Rank rank, Append& action) {
  require_right_to_work(rank, "a run is committed");
  for (const DoneRecord& record : action.records) {
    world_.require(world_.shelves[shelf_for(record.end)].contains(record.input), "a finding is kept first");
    for (const int output : world_.graph.outputs.at(nodes_.at(record.input))) {
      world_.require(world_.shelves[Shelf::kCorpus].contains(input_of(output).hash),
                     "an input is done only once its outputs are durable");
    }
  }
  on_disk(rank, [this, records = action.records] {
    world_.journals.insert(world_.journals.end(), records.begin(), records.end());
    return Appended{};
  });
}

void Job::perform(Rank rank, ScanSeeds& /*action*/) {
  later(world_.delay(), [this, rank] {
    SeedsFound found;
    for (int count = world_.pick(1, 3); count > 0 && seeds_scanned_ < world_.seeds.size(); --count) {
      found.seeds.push_back(input_of(world_.seeds.at(seeds_scanned_++)));
    }
    found.complete = seeds_scanned_ == world_.seeds.size() && ++scan_steps_ % world_.steps_per_scan == 0;
    feed(rank, found);
  });
}

void Job::perform(Rank /*rank*/, Finish& action) {
  if (action.reason == StopReason::kIdle && stop_began == kNever) {
    world_.require(work_in_flight_ == 0, "no vote commits with work in flight");
    std::set<Digest> done;
    for (const DoneRecord& record : world_.journals) done.insert(record.input);
    world_.require(std::ranges::includes(done, known_), "no vote commits before every input is done");
  }
  reason = action.reason;
  stop(false);
}

void Job::perform(Rank /*rank*/, Error& action) {
  if (!error) error = action;
  stop(true);
}

void Job::stop(bool failed) {
  stop_began = std::min(stop_began, world_.now());
  for (auto& entry : masters_) {
    later(world_.delay(), [this, &entry, failed] {
      world_.note(fmt::format("start {} rank {}: told to stop", fence_, entry.first));
      entry.second.stopping = true;
      entry.second.forbidden = entry.second.forbidden || failed;
      feed(entry.first, Stop{failed});
    });
  }
  for (auto& entry : workers_) later(world_.delay(), [&entry] { entry.second.stopping = true; });
}

void Job::renew() {
  for (const auto& entry : masters_)
    later(world_.delay(), [this, &entry] { feed(entry.first, RenewLease{}); });
}

bool Job::over() const {
  return killed_ ||
         std::ranges::all_of(masters_, [](const auto& entry) { return entry.second.core->stopped(); });
}

WorkCounts Job::counts() const {
  WorkCounts sum;
  for (const auto& entry : masters_) sum += entry.second.core->counts().value_or(WorkCounts{});
  return sum;
}

}  // namespace mpid::campaign::simulation
