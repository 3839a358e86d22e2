// Sorts hosts into groups: those that see the same folder, or those that exclude each other with one kind of
// lock. The hosts outside the largest group are the faulty ones.
//
// A guest tries a file that its host has made, and if it finds the file, or is refused its lock, the two are
// in one group. Each file has one guest, so that a refusal can only come from its host. Every master first
// has the next few as its guests. Then one master of each other group is a guest of the largest, which joins
// groups that a run of faulty hosts has kept apart.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "proof/experiments.hpp"

namespace mpid {
namespace {

constexpr std::size_t kNearGuests = 3;
constexpr std::size_t kMostFarGuests = 32;

struct Visit {
  MasterIndex maker = 0;
  MasterIndex guest = 0;
};

auto cast_as(Actors actors) {
  return [actors = std::move(actors)](const GenerationContext&, LockKind) { return actors; };
}

Actors each_once(const Team& team) {
  Actors actors;
  for (const MasterIndex master : team) actors.push_back({master, 0});
  return actors;
}

class Census : public Experiment {
 public:
  Census(GenerationContext& context, std::optional<LockKind> kind, Roster before)
      : Experiment(context, {}, {}),
        kind_(kind),
        roster_(std::move(before)),
        leader_(context.masters.size()) {
    std::iota(leader_.begin(), leader_.end(), 0);
  }

  void time_out(Error timeout) override {
    timeout.lock_kind = kind_;
    add_fault(std::move(timeout));
  }

  void report() override {
    std::vector<Team> found = groups();
    if (!kind_) context_.scratch_owners = scratch_owners(found);
    roster_.settled = part_ == Part::kOver;
    if (roster_.settled) {
      blame_outsiders(found);
      roster_.sound = found.empty() ? Team{} : found.front();
    } else {
      std::erase_if(roster_.sound, [this](MasterIndex master) { return faulty(master); });
      if (roster_.faults.empty())
        roster_.faults.push_back({.category = Category::kTimeout,
                                  .lock_kind = kind_,
                                  .detail = "the census of the hosts ran out of time"});
    }
    context_.rosters[kind_] = roster_;
  }

 protected:
  std::optional<LockKind> kind_;
  Roster roster_;

 private:
  enum class Part : std::uint8_t { kNone, kFolder, kNearOffers, kNearVisits, kFarOffers, kFarVisits, kOver };

  [[nodiscard]] bool faulty(MasterIndex master) const {
    return faulty_.contains(context_.masters[master].rank);
  }

  void add_fault(Error error) {
    if (faulty_.insert(error.rank.value()).second) roster_.faults.push_back(std::move(error));
  }

  void on_end_of_table(Now /*now*/) override {
    std::vector<Step> steps;
    while (steps.empty() && part_ != Part::kOver) {
      part_ = static_cast<Part>(static_cast<int>(part_) + 1);
      if (part_ == Part::kFolder && !kind_) steps = folder_steps();
      if (part_ == Part::kNearOffers || part_ == Part::kFarOffers) plan_visits();
      if (part_ >= Part::kNearOffers && part_ != Part::kOver && !visits_.empty()) steps = {visit_step()};
    }
    follow({kind_.value_or(LockKind::kFlock)}, std::move(steps));
  }

  // Some mounts go wrong if hosts race for one name, so one host goes first. Those that share its folder get
  // EEXIST.
  [[nodiscard]] std::vector<Step> folder_steps() const {
    const std::vector<Op> make{{Call::kMakeFolder, Expect::kAnything}};
    return {{0, cast_as({{roster_.sound.front(), 0}}), Purpose::kFolder, make},
            {1, cast_as(each_once(roster_.sound)), Purpose::kFolder, make}};
  }

  void plan_visits() {
    visits_.clear();
    label_ = context_.new_label("census");
    if (part_ == Part::kNearOffers) {
      const Team& all = roster_.sound;
      for (std::size_t distance = 1; distance <= kNearGuests && distance < all.size(); ++distance) {
        for (std::size_t at = 0; at < all.size(); ++at)
          visits_.push_back({all[at], all[(at + distance) % all.size()]});
      }
      return;
    }
    const std::vector<Team> found = groups();
    for (std::size_t other = 1; other < found.size() && other <= kMostFarGuests * found[0].size(); ++other) {
      visits_.push_back({found[0][other % found[0].size()], found[other].front()});
    }
  }

  [[nodiscard]] bool offering() const { return part_ == Part::kNearOffers || part_ == Part::kFarOffers; }

  [[nodiscard]] Step visit_step() const {
    using enum Call;
    Actors actors;
    for (std::uint32_t number = 0; number < visits_.size(); ++number) {
      actors.push_back({offering() ? visits_[number].maker : visits_[number].guest, number});
    }
    std::vector<Op> ops{{offering() ? kCreate : kOpen}};
    if (offering()) ops.push_back({kClose});
    if (kind_ && offering()) ops.insert(ops.end(), {{kOpen}, {kLock}});
    if (kind_ && !offering()) ops.push_back({kLock, Expect::kRefusal});
    if (!offering()) ops.push_back({kClose, Expect::kAnything});
    return {.who = cast_as(std::move(actors)),
            .file = Purpose::kLabelled,
            .ops = std::move(ops),
            .label = label_};
  }

  void on_result(const PlannedTask& task, const OpResult& result) override {
    if (!offering() && (result.anomaly == Anomaly::kGranted || result.anomaly == Anomaly::kMissing)) return;
    Evidence evidence(context_.masters, 0);
    evidence.add(task.master, task.file, result, task.master);
    Error error = evidence.errors().at(0);
    error.lock_kind = kind_;
    add_fault(std::move(error));
  }

  // A host that could not take a free lock has been marked by now, and its refusals show nothing.
  void on_task(const PlannedTask& task, bool as_expected) override {
    if (part_ == Part::kFolder || offering() || !as_expected) return;
    const auto [maker, guest] = visits_.at(task.file.number);
    if (!faulty(maker) && !faulty(guest)) leader_[leader_of(guest)] = leader_of(maker);
  }

  MasterIndex leader_of(MasterIndex master) {
    while (leader_[master] != master) master = leader_[master] = leader_[leader_[master]];
    return master;
  }

  /// The largest comes first. Hosts with a fault of their own are in none.
  std::vector<Team> groups() {
    std::map<MasterIndex, Team> by_leader;
    for (const MasterIndex master : roster_.sound) {
      if (!faulty(master)) by_leader[leader_of(master)].push_back(master);
    }
    std::vector<Team> all;
    for (auto& [leader, group] : by_leader) all.push_back(std::move(group));
    std::ranges::sort(
        all, [](const Team& a, const Team& b) { return std::pair(b.size(), a) < std::pair(a.size(), b); });
    return all;
  }

  static Team scratch_owners(const std::vector<Team>& found) {
    Team owners;
    for (const Team& group : found) owners.push_back(group.front());
    return owners;
  }

  // If two groups are the largest, nothing tells which is right, so all hosts are named.
  void blame_outsiders(const std::vector<Team>& found) {
    if (found.size() < 2) return;
    for (std::size_t index = found[0].size() > found[1].size() ? 1 : 0; index < found.size(); ++index) {
      const std::string other = describe(context_.masters[found[index == 0 ? 1 : 0].front()]);
      for (const MasterIndex master : found[index]) {
        const Member& member = context_.masters[master];
        Error error =
            kind_ ? blame(member, context_.generation, Category::kNotExcluded,
                          fmt::format("{} and {} do not exclude each other", describe(member), other))
                  : blame(member, context_.generation, Category::kNotShared,
                          fmt::format("{} and {} do not see the same folder", describe(member), other));
        error.lock_kind = kind_;
        add_fault(std::move(error));
      }
    }
  }

  Part part_ = Part::kNone;
  std::string label_;
  std::vector<Visit> visits_;  // A file has the number of its visit.
  std::vector<MasterIndex> leader_;
  std::set<Rank> faulty_;
};

class SharingDiagnosis final : public Census {
 public:
  explicit SharingDiagnosis(GenerationContext& context)
      : Census(context, std::nullopt, {context.team(std::nullopt)}) {}

  void report() override {
    Census::report();
    const bool root_is_outside = roster_.settled && roster_.sound.size() > 1 && roster_.sound.front() != 0;
    if (root_is_outside) context_.result.errors = roster_.faults;
  }
};

/// Without those that have not answered the roll call, which would only be waited for again.
Actors present_hosts(const GenerationContext& context) {
  Actors actors;
  for (MasterIndex host = 0; host < context.config.ring.hosts; ++host) {
    if (context.masters[host].capability) actors.push_back({host, 0});
  }
  return actors;
}

class WaitForStalls final : public Experiment {
 public:
  explicit WaitForStalls(GenerationContext& context)
      : Experiment(context, {LockKind::kFlock},
                   {{.who = cast_as(present_hosts(context)),
                     .file = Purpose::kFolder,
                     .pacing = {.after_stalls = true}}}) {}

  void report() override {}

 private:
  void on_result(const PlannedTask& /*task*/, const OpResult& /*result*/) override {}
};

class TidyUp final : public Experiment {
 public:
  explicit TidyUp(GenerationContext& context)
      : Experiment(
            context, {LockKind::kFlock},
            {{0, cast_as(present_hosts(context)), Purpose::kFolder, {{Call::kCloseAll}}},
             {1, cast_as(each_once(context.scratch_owners)), Purpose::kFolder, {{Call::kRemoveFolder}}}}) {}

  void report() override {}

 private:
  void on_result(const PlannedTask& /*task*/, const OpResult& /*result*/) override {}
  void on_task(const PlannedTask& task, bool as_expected) override {
    if (task.step->phase == 1 && as_expected) std::erase(context_.scratch_owners, task.master);
  }
};

}  // namespace

std::unique_ptr<Experiment> census(GenerationContext& context, std::optional<LockKind> kind) {
  const auto known = context.rosters.find(kind);
  if (known != context.rosters.end() && known->second.settled) return nullptr;
  Roster before = known != context.rosters.end() ? known->second : Roster{context.team(std::nullopt)};
  if (before.sound.size() < 2) return nullptr;
  return std::make_unique<Census>(context, kind, std::move(before));
}

std::unique_ptr<Experiment> sharing_diagnosis(GenerationContext& context) {
  std::set<std::string> hosts;
  for (const Error& error : context.result.errors) {
    if (error.category == Category::kNotShared && error.rank != kRoot) hosts.insert(error.host);
  }
  if (hosts.size() < 2 || hosts.size() + 1 < context.config.ring.hosts || context.time_is_up) return nullptr;
  return std::make_unique<SharingDiagnosis>(context);
}

std::unique_ptr<Experiment> wait_for_stalls(GenerationContext& context) {
  return context.scratch_owners.empty() ? nullptr : std::make_unique<WaitForStalls>(context);
}

std::unique_ptr<Experiment> tidy_up(GenerationContext& context) {
  return context.scratch_owners.empty() ? nullptr : std::make_unique<TidyUp>(context);
}

}  // namespace mpid
