#include "sim/world.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>

#include "sim/noise.hpp"
#include "sim/trace.hpp"

namespace mpid::sim {
namespace {

constexpr Seconds kEndOfTime{5000};

struct World;

/// One rank: the Machine under its Node.
class Process final : public Machine {
 public:
  Process(World& world, Rank rank);

  void start(const Role& role);
  /// Lets `event` happen to the Node, unless the rank is frozen or gone.
  void live(const std::function<void(Instant)>& event);
  void suffer(const Fault& fault);
  [[nodiscard]] bool suffers(Trouble trouble) const;
  [[nodiscard]] Identity identity() const;
  [[nodiscard]] Biography& biography() const;
  [[nodiscard]] World& world() const { return world_; }

  void send(Rank to, std::string bytes) override;
  void on_disk(DiskJob job) override;
  [[nodiscard]] std::string current_call() const override { return disk_.stuck_in(); }
  Identity read_processor() override;
  void log(LogLine line) override;
  void emit(const Record& record) override;
  int pronounce(Verdict verdict) override;

 private:
  void deliver(Rank to, Seconds at, std::string bytes);
  void begin_disk_job();

  World& world_;
  Rank rank_;
  std::uint32_t host_;
  Client disk_;
  std::deque<DiskJob> jobs_;
  std::map<Rank, Seconds> last_arrival_;
  Seconds clock_offset_;
  Seconds alarm_at_ = kEndOfTime;
  std::unique_ptr<Node> node_;
};

struct World {
  const Scenario& scenario;
  bool traced;
  Dice dice{~scenario.seed};
  Seconds now{};
  Server server{scenario, now};
  std::multimap<Seconds, std::function<void()>> agenda{};  // Equal times keep their order.
  std::deque<Process> processes{};
  std::size_t departed = 0;
  Seconds summoned_at{};
  History history{};

  void note(Rank rank, const std::string& what) {
    if (traced) history.trace += fmt::format("{:11.6f}  rank {}  {}\n", now.count(), rank, what);
  }
};

/// Stands in for a campaign: it has a lease and a vote, and takes a moment to stop.
class Chores final : public Workload {
 public:
  explicit Chores(Process& process) : process_(process), world_(process.world()) {}

  void start(Instant /*now*/) override { process_.biography().work_started_at = world_.now; }
  void receive(Rank /*from*/, std::string_view /*payload*/, Instant /*now*/) override {}
  Instant tick(Instant /*now*/) override { return kNever; }
  void heartbeat(Instant /*now*/, HeartbeatDone done) override {
    ++process_.biography().heartbeats;
    if (process_.suffers(Trouble::kHeartbeatHangs)) return;
    std::optional<Error> error;
    if (process_.suffers(Trouble::kHeartbeatFails))
      error = {.category = Category::kLeaseLost, .detail = "lease"};
    later([done, error] { done(error); });
  }
  [[nodiscard]] bool vote_open() const override {
    return std::any_of(world_.scenario.faults.begin(), world_.scenario.faults.end(), [&](const Fault& fault) {
      return fault.trouble == Trouble::kVoteOpen && fault.at <= world_.now &&
             world_.now < fault.at + fault.length;
    });
  }
  void stop(bool /*failed*/, Instant /*now*/) override {
    std::optional<Seconds>& stopped_at = process_.biography().work_stopped_at;
    stopped_at = stopped_at.value_or(world_.now);
    if (!process_.suffers(Trouble::kIgnoresStop)) later([this] { stopped_ = true; });
  }
  [[nodiscard]] bool stopped() const override { return stopped_; }
  [[nodiscard]] std::optional<WorkCounts> counts() const override { return WorkCounts{.runs = 1}; }

 private:
  void later(const std::function<void()>& event) {
    world_.agenda.emplace(world_.now + world_.dice.up_to(world_.scenario.disk_delay),
                          [this, event] { process_.live([&](Instant /*now*/) { event(); }); });
  }

  Process& process_;
  World& world_;
  bool stopped_ = false;
};

Process::Process(World& world, Rank rank)
    : world_(world),
      rank_(rank),
      host_(world.scenario.host_of_rank.at(rank)),
      disk_(world.server, rank, host_),
      clock_offset_(world.dice.up_to(Seconds{1e4})) {}

void Process::start(const Role& role) {
  Node::WorkloadMaker maker;
  if (world_.scenario.settings.command == Command::kRun) {
    maker = [this](const Placement& /*place*/, WorkloadHost& /*host*/) {
      return std::make_unique<Chores>(*this);
    };
  }
  const Instant now{clock_offset_};
  biography().is_master = role.master.rank == rank_;
  node_ = std::make_unique<Node>(world_.scenario.settings, Node::Birth{rank_, identity(), role, now}, *this,
                                 maker, now);
  world_.agenda.emplace(Seconds{0}, [this] { live([](Instant /*now*/) {}); });
}

void Process::live(const std::function<void(Instant)>& event) {
  if (suffers(Trouble::kFrozen) || node_->departure()) return;
  const Instant now{world_.now + clock_offset_};
  event(now);
  // The margin covers the rounding between the two clocks.
  const Seconds alarm = std::max(world_.now, world_.now + (node_->turn(now) - now)) + Seconds{1e-9};
  if (const std::optional<Departure>& departure = node_->departure()) {
    world_.note(rank_,
                fmt::format("{} with {}", departure->together ? "leaves" : "aborts", departure->exit_code));
    biography().departure = departure;
    if (++world_.departed == world_.processes.size() || !departure->together) {
      world_.history.exit_code = departure->exit_code;
    }
  } else if (alarm < alarm_at_ || alarm_at_ <= world_.now) {
    alarm_at_ = alarm;
    world_.agenda.emplace(alarm, [this] {
      if (alarm_at_ == world_.now) live([](Instant /*now*/) {});
    });
  }
}

void Process::suffer(const Fault& fault) {
  if (fault.trouble == Trouble::kClockGoesBack && fault.rank == rank_) clock_offset_ -= Seconds{1000};
  if (fault.trouble == Trouble::kSuspended) clock_offset_ += fault.length;
  live([&](Instant /*now*/) {
    if (fault.trouble == Trouble::kSuspended) node_->forgive(fault.length);
    if (fault.trouble == Trouble::kSignalled && fault.rank == rank_) node_->finish(StopReason::kSignal);
  });
}

bool Process::suffers(Trouble trouble) const {
  return std::any_of(world_.scenario.faults.begin(), world_.scenario.faults.end(), [&](const Fault& fault) {
    return fault.trouble == trouble && fault.rank == rank_ && fault.at <= world_.now;
  });
}

Identity Process::identity() const { return {fmt::format("host{}", host_), "boot"}; }

Biography& Process::biography() const { return world_.history.ranks.at(rank_); }

void Process::send(Rank to, std::string bytes) {
  const Message message = decode_message(bytes).value_or(Message{});
  if (const Heading* heading = heading_of(message); heading != nullptr && heading->generation > 0) {
    ++world_.history.proof_messages;
    if (std::holds_alternative<Summons>(message)) world_.summoned_at = world_.now;
    if (std::holds_alternative<Order>(message)) {
      world_.history.most_phases = std::max(world_.history.most_phases, heading->step + 1);
    }
  }
  if (world_.traced && !std::holds_alternative<Keepalive>(message)) {
    world_.note(rank_, fmt::format("to {}: {}", to, describe(message)));
  }
  Seconds& arrival = last_arrival_[to];
  arrival = std::max(arrival, world_.now + world_.dice.up_to(world_.scenario.message_delay));
  const bool noisy = world_.scenario.noisy_network;
  if (noisy && world_.dice.one_in(8)) deliver(to, arrival, falsify(message, world_.dice));
  deliver(to, arrival, bytes);
  if (noisy && world_.dice.one_in(8)) {
    deliver(to, arrival + world_.dice.up_to(Seconds{world_.dice.among({0.0, 0.05, 2.0})}), std::move(bytes));
  }
}

void Process::deliver(Rank to, Seconds at, std::string bytes) {
  world_.agenda.emplace(at, [from = rank_, &receiver = world_.processes.at(to), bytes = std::move(bytes)] {
    receiver.live([&](Instant now) { receiver.node_->receive(from, bytes, now); });
  });
}

void Process::on_disk(DiskJob job) {
  jobs_.push_back(std::move(job));
  if (jobs_.size() == 1) begin_disk_job();
}

void Process::begin_disk_job() {
  Seconds at = world_.now + world_.dice.up_to(world_.scenario.disk_delay);
  if (const Fault* stall = world_.server.active(Trouble::kStall, host_)) {
    at = std::max(at, stall->at + stall->length);
  }
  world_.agenda.emplace(at, [this] {
    live([this](Instant now) {
      const Completion completion = jobs_.front()(disk_);
      if (!disk_.stuck_in().empty()) return world_.note(rank_, "hangs in " + disk_.stuck_in());
      jobs_.pop_front();
      if (!jobs_.empty()) begin_disk_job();
      completion(now);
    });
  });
}

Identity Process::read_processor() {
  if (suffers(Trouble::kNameUnreadable)) throw std::runtime_error("no name");
  return identity();
}

void Process::log(LogLine line) { world_.note(rank_, "logs: " + line.text); }

void Process::emit(const Record& record) {
  History& history = world_.history;
  if (const auto* proof = std::get_if<Qualification>(&record)) {
    history.proofs.push_back({world_.summoned_at, world_.now, *proof});
    world_.note(rank_,
                fmt::format("generation {} {}", proof->generation, proof->passed ? "passed" : "failed"));
  }
  if (const auto* metrics = std::get_if<RenewalMetrics>(&record)) history.metrics.push_back(*metrics);
  if (std::holds_alternative<Progress>(record)) history.signs_of_life.push_back(world_.now);
}

int Process::pronounce(Verdict verdict) {
  for (const Error& error : verdict.errors) {
    world_.note(rank_, fmt::format("verdict: {}: {}", name(error.category), error.detail));
  }
  return world_.history.verdicts.emplace_back(std::move(verdict)).exit_code;
}

void befall(World& world, const Fault& fault) {
  world.note(fault.rank, "FAULT " + fault.text());
  if (fault.trouble == Trouble::kLocksDropped || fault.trouble == Trouble::kFilesReplaced) {
    world.server.strike(fault);
  }
  for (Process& process : world.processes) process.suffer(fault);
}

}  // namespace

History simulate(const Scenario& scenario, bool traced) {
  World world{scenario, traced};
  History& history = world.history;
  history.ranks.resize(scenario.host_of_rank.size());
  std::vector<Identity> identities;
  for (Rank rank = kRoot; rank < static_cast<Rank>(history.ranks.size()); ++rank) {
    identities.push_back(world.processes.emplace_back(world, rank).identity());
  }
  history.topology = deal_roles(identities, scenario.settings.workers_per_master);
  const std::vector<Role> roles = cast_roles(history.topology, scenario.settings, "simulated");
  for (const Fault& fault : scenario.faults) {
    world.agenda.emplace(fault.at, [&] { befall(world, fault); });
    if (fault.trouble != Trouble::kVoteOpen) continue;
    world.agenda.emplace(fault.at + fault.length,
                         [&] { world.processes[kRoot].live([](Instant /*now*/) {}); });
  }
  for (std::size_t rank = 0; rank < roles.size(); ++rank) world.processes[rank].start(roles[rank]);

  while (!history.exit_code && !world.agenda.empty() && world.now < kEndOfTime) {
    const auto event = world.agenda.extract(world.agenda.begin());
    world.now = event.key();
    event.mapped()();
  }
  history.ended_at = world.now;
  history.robberies = world.server.robberies;
  history.scratch_left = !world.server.scratch_folders.empty();
  history.disk_calls = world.server.calls;
  return std::move(history);
}

}  // namespace mpid::sim
