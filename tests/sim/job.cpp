#include "sim/job.hpp"

#include <fmt/format.h>

#include "sim/guard.hpp"
#include "sim/invariants.hpp"
#include "sim/noise.hpp"
#include "sim/rank.hpp"
#include "sim/roles.hpp"
#include "sim/trace.hpp"

namespace mpid::sim {

Job::Job(World& its_world, Scenario its_scenario) : world(its_world), scenario(std::move(its_scenario)) {
  if (scenario.guarded)
    scenario.settings.guard = {"mark", scenario.guarded->on_failure == OnFailure::kStop ? SIGTERM : 0};
  const Settings& settings = scenario.settings;
  std::vector<Identity> identities;
  for (const std::uint32_t host : scenario.host_of_rank)
    identities.push_back({fmt::format("host{}", host), "boot"});
  history.topology = find_topology(identities, settings.workers_per_master);
  ensure(!!validate(settings, history.topology), "a scenario can start");
  history.ranks.resize(identities.size());
  const std::vector<Role> roles = assign_roles(history.topology, settings, "simulated");
  for (const Fault& fault : scenario.faults) schedule(fault);
  for (Rank rank = kRoot; rank < std::ssize(roles); ++rank) {
    history.ranks[rank].is_master = roles[rank].master.rank == rank;
    ranks_.push_back(std::make_unique<RankProcess>(*this, rank, roles[rank], identities[rank]));
  }
  if (!scenario.guarded) return;
  reporter_.emplace(ReportContext{.start_id = "simulated"});
  guard_ = std::make_unique<GuardProcess>(*this);
  for (const MasterRole& master : history.topology.masters) {
    if (settings.has_wardens()) rank(master.rank).start_warden(guard_->tasks());
  }
}

Job::~Job() = default;

void Job::inject(Fault fault) { schedule(scenario.faults.emplace_back(std::move(fault))); }

void Job::schedule(const Fault& fault) {
  world.at(fault.at, [this, fault] {
    if (!over()) begin(fault);
  });
}

void Job::begin(const Fault& fault) {
  if (world.traced) world.note("FAULT", describe(fault));
  RankProcess& victim = *ranks_.at(fault.rank);
  const auto soon = [&] { return world.now() + world.dice.up_to(fault.length); };
  switch (fault.kind) {
    case FaultKind::kLocksDropped:
    case FaultKind::kFilesReplaced: return server.drop_locks(fault);
    case FaultKind::kClockGoesBack: return victim.set_clock_back(Seconds{1e4});
    case FaultKind::kFrozen: victim.halt(); [[fallthrough]];
    case FaultKind::kCut:
      return void(history.first_rank_lost_at = std::min(history.first_rank_lost_at, world.now()));
    case FaultKind::kSignalled: return victim.terminate(world.now());
    case FaultKind::kKilled: return kill();
    case FaultKind::kGuardSignalled: return guard_->terminate(world.now());
    case FaultKind::kCancelled:
      for (const auto& rank : ranks_) {
        rank->terminate(soon());
        rank->terminate_target(soon());
      }
      if (guard_) guard_->cancel(fault.length);
      return;
    default: return;
  }
}

bool Job::suffers(FaultKind kind, Rank rank) const {
  return std::ranges::any_of(scenario.faults, [&](const Fault& fault) {
    return fault.kind == kind && fault.rank == rank && fault.at <= world.now();
  });
}

Seconds Job::joined_at(std::uint32_t host, std::uint32_t other) const {
  const Fault* cut = scenario.find(FaultKind::kCut);
  const bool apart = cut != nullptr && cut->at <= world.now() && scenario.separates(*cut, host, other);
  return apart ? std::max(world.now(), cut->at + cut->length) : world.now();
}

Seconds Job::arrival(std::uint32_t from, std::uint32_t to) {
  return joined_at(from, to) + world.delay(scenario.message_delay, scenario.pace);
}

void Job::send(Rank from, Rank to, const Message& message) {
  count_and_trace(from, to, message);
  audit.sent(from, to, message);
  Seconds& arrival = last_arrival_[{from, to}];
  arrival = std::max(arrival, this->arrival(scenario.host_of_rank.at(from), scenario.host_of_rank.at(to)));
  if (arrival == kForever) return;
  const Fault* slow = scenario.find(FaultKind::kSlowLink);
  if (slow != nullptr && suffers(slow->kind, from)) arrival = std::max(arrival, slow->at + slow->length);

  RankProcess& receiver = *ranks_.at(to);
  const auto arrive = [&](Seconds at, std::string bytes) {
    receiver.deliver(at,
                     [&receiver, incoming = Incoming{from, std::move(bytes)}] { receiver.handle(incoming); });
  };
  if (scenario.noisy_network && world.dice.one_in(8)) arrive(arrival, falsify(message, world.dice));
  receiver.deliver(arrival, [this, &receiver, from, to, message] {
    audit.arrived(from, to, message);
    receiver.handle(Incoming{from, encode(message)});
  });
  // MPI delivers a message once, and the campaign relies on that. The proof and the stop do not.
  if (scenario.noisy_network && !std::holds_alternative<campaign::Message>(message) && world.dice.one_in(8)) {
    arrive(arrival + world.dice.up_to(Seconds{world.dice.among({0.0, 0.05, 2.0})}), encode(message));
  }
}

void Job::count_and_trace(Rank from, Rank to, const Message& message) {
  if (const Header* header = header_of(message); header != nullptr && header->generation > 0) {
    ++history.proof_messages;
    history.most_phases = std::max(history.most_phases, header->phase + 1);
    const auto* request = std::get_if<ProofRequest>(&message);
    if (request != nullptr && std::holds_alternative<BeginGeneration>(request->body))
      generation_began_at_ = world.now();
  }
  if (std::holds_alternative<BeginClosing>(message) && !history.closing_began_at)
    history.closing_began_at = world.now();
  if (from == kRoot && std::holds_alternative<Stop>(message) && !history.stop_began_at)
    history.stop_began_at = world.now();
  if (world.traced && !describe(message).empty()) {
    world.note(fmt::format("{} -> {}", from, to), describe(message));
  }
}

void Job::write(const Record& record) {
  if (const auto* news = std::get_if<GuardNews>(&record);
      news != nullptr && news->ending && !history.stop_began_at)
    history.closing_began_at = history.closing_began_at.value_or(world.now());
  if (world.traced && !describe(record).empty()) world.note("record", describe(record));
  if (const auto* proof = std::get_if<Qualification>(&record)) {
    history.generations.push_back({generation_began_at_, world.now(), *proof});
  } else if (const auto* result = std::get_if<WitnessResult>(&record)) {
    history.witness_results.push_back(*result);
  } else if (const auto* metrics = std::get_if<RenewalMetrics>(&record)) {
    history.metrics.push_back(*metrics);
  } else if (const auto* verdict = std::get_if<Verdict>(&record)) {
    history.verdicts.push_back(*verdict);
    history.verdict_at = world.now();
    audit.judged(*verdict);
  } else if (const auto* folder = std::get_if<FolderAudit>(&record)) {
    history.audits.push_back(*folder);
  } else if (std::holds_alternative<Progress>(record)) {
    history.signs_of_life.push_back(world.now());
  }
  const WallTime time(std::chrono::duration_cast<WallTime::duration>(world.now()));
  if (guard_) guard_->daemon_wrote(reporter_->render(record, time).record + '\n');
}

void Job::rank_exited(Rank rank, const ExitPlan& plan) {
  history.ranks.at(rank).exit = plan;
  if (!plan.together) return abort_from(rank, plan.exit_code);
  if (++exited_ == ranks_.size()) return abort_from(kRoot, plan.exit_code);
  // MPI_Finalize waits for all ranks, and has a watchdog.
  if (scenario.find(FaultKind::kCut) != nullptr)
    world.at(world.now() + Seconds{7}, [=, this] { abort_from(rank, plan.exit_code); });
}

void Job::abort_from(Rank rank, int exit_code) {
  const Seconds at = joined_at(scenario.host_of_rank.at(rank), scenario.launcher_host);
  if (at == world.now()) return end(exit_code);
  if (at != kForever) world.at(at, [=, this] { end(exit_code); });
}

// mpiexec loses a TERM that comes before its ranks have started.
void Job::terminate() {
  if (world.now() == launched_at_) return;
  for (Rank number = kRoot; number < std::ssize(ranks_); ++number) {
    const Seconds at = arrival(scenario.launcher_host, scenario.host_of_rank.at(number));
    if (at != kForever) rank(number).terminate(at);
  }
}

void Job::kill() {
  if (history.exit_code) return;
  history.killed = true;
  end(128 + SIGKILL);
}

void Job::end(int exit_code) {
  if (history.exit_code) return;
  for (Rank number = kRoot; number < std::ssize(ranks_); ++number) {
    const Seconds at = joined_at(scenario.launcher_host, scenario.host_of_rank.at(number));
    if (at == world.now()) rank(number).die();
    if (at > world.now() && at != kForever) world.at(at, [this, number] { rank(number).die(); });
  }
  history.exit_code = exit_code;
  history.ended_at = world.now();
  history.scratch_left = !server.scratch_folders.empty();
  history.files_left = server.files.size();
  if (world.folder.lock_holder == this) world.folder.lock_holder = nullptr;
  if (guard_) guard_->daemon_exited(exit_code);
}

bool Job::over() const {
  return history.exit_code && (!guard_ || (history.guard->exit && guard_->tasks().over()));
}

Simulation simulate(const Scenario& scenario, bool traced, const Target& target) {
  World world(scenario.seed, traced);
  if (scenario.settings.command == Command::kRun)
    world.target = target.nodes.empty() ? Target::random(world.dice, 12) : target;
  Job job(world, scenario);
  world.run_until([&] { return job.over(); });
  if (scenario.settings.command != Command::kAudit) check_proof(world, scenario, job.history);
  check_guarantees(world, scenario, job.history);
  if (scenario.guarded) check_guard(world, scenario, job.history);
  return {std::move(job.history), std::move(world.broken), std::move(world.trace)};
}

}  // namespace mpid::sim
