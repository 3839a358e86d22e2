#include "sim/rank.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "base/overloaded.hpp"
#include "sim/trace.hpp"

namespace mpid::sim {

RankProcess::RankProcess(Job& job, Rank rank, const Role& role, const Identity& identity)
    : Process(job.world, job.scenario),
      job_(job),
      rank_(rank),
      name_(fmt::format("rank {}", rank)),
      identity_(identity),
      host_(scenario.host_of_rank.at(rank)),
      core_({scenario.settings, role, rank, identity, read_clock().real}, read_clock()),
      store_(job, *this, rank),
      store_client_({scenario.settings.directory, scenario.settings.locks, true, scenario.settings.campaign},
                    store_) {
  if (const Fault* starved = scenario.find(FaultKind::kStarved); starved != nullptr && starved->rank == rank)
    starve(starved->at, starved->length);
  deliver(world.now(), [] {});
}

void RankProcess::start_warden(GuardedTasks& tasks) {
  warden_.emplace(tasks, host_, false,
                  [this](CommandGone gone) { deliver(world.now(), [this, gone] { handle(gone); }); });
}

void RankProcess::die() {
  halt();
  if (warden_) warden_->owner_gone();
}

Instant RankProcess::tick() {
  if (runner_) runner_->tick();
  const Instant now = read_clock().running;
  RankTick tick{.disk = {kForever}};
  for (const auto& [id, disk] : disks_) {
    if (disk.second.backlog() > 0 && disk.second.stall(now).length < tick.disk.length)
      tick.disk = disk.second.stall(now);
  }
  if (tick.disk.length == kForever) tick.disk = {};
  for (const Thread& thread : store_threads_) {
    if (thread.stall(now).length > tick.store.length) tick.store = thread.stall(now);
  }
  if (!store_threads_.empty()) tick.journal = store_threads_.front().stall(now);
  handle(std::move(tick));
  return halted() ? kNever : std::min(core_.next_tick(), runner_ ? runner_->next_tick() : kNever);
}

void RankProcess::handle(RankEvent event) {
  for (RankAction& action : core_.handle(std::move(event), read_clock())) perform(action);
}

void RankProcess::terminate(Seconds at) {
  deliver(at, [this] {
    world.note(name_, "gets TERM");
    handle(StopRequest{StopReason::kSignal});
  });
}

void RankProcess::terminate_target(Seconds at) {
  deliver(at, [this] {
    if (runner_) runner_->terminate_target();
  });
}

void RankProcess::perform(RankAction& action) {
  const auto answer = [this](RankEvent event) { after(Seconds{0}, [this, event] { handle(event); }); };
  const auto read_processor = [this] {
    if (job_.suffers(FaultKind::kNameUnreadable, rank_)) throw std::runtime_error("no name");
    return identity_;
  };
  std::visit(Overloaded{
                 [&](Send<Message>& send) { job_.send(rank_, send.to, send.message); },
                 [&](ObserveAtStart& request) {
                   on_disk(request.disk, [request](Disk& disk) { return request.perform(disk); });
                 },
                 [&](ObserveAgain& request) {
                   answer(observe(request.capability, nullptr, read_processor, request.earlier));
                 },
                 [&](RunTasks& tasks) {
                   on_disk(tasks.disk, [tasks](Disk& disk) { return run_tasks(tasks, disk); });
                 },
                 [&](LookForWitnesses& request) {
                   on_disk(DiskId{}, [request](Disk& disk) { return disk.look(request); });
                 },
                 [&](campaign::StoreRequest& request) { on_store(std::move(request)); },
                 [&](OpenRunner&) { runner_.emplace(job_, *this, rank_, answer); },
                 [&](campaign::Assign& assign) { runner_.value().submit(std::move(assign)); },
                 [&](CloseRunner&) { runner_.value().close(); },
                 [&](WardenOrder& order) {
                   if (std::holds_alternative<ExtendLease>(order))
                     job_.history.last_lease_at[host_] = world.now();
                   warden_.value().send(order);
                 },
                 [&](Record& record) { job_.write(record); },
                 [&](LogLine& line) { world.note(name_, "logs: " + line.text); },
                 [&](WriteVerdict& write) {
                   job_.write(write.verdict);
                   answer(VerdictWritten{write.verdict.exit_code});
                 },
                 [&](ExitPlan& plan) { exit(plan); },
             },
             action);
}

void RankProcess::exit(const ExitPlan& plan) {
  world.note(name_, fmt::format("{} with {}", plan.together ? "exits" : "aborts the job", plan.exit_code));
  world.require(!plan.together || !runner_ || !runner_->target_running(),
                "a rank ends its target before it exits");
  die();
  job_.rank_exited(rank_, plan);
}

Seconds RankProcess::disk_delay() {
  const Seconds delay = world.delay(scenario.disk_delay, scenario.pace);
  const Fault* stall = job_.server.active(FaultKind::kStall, host_);
  return stall == nullptr ? delay : std::max(delay, stall->at + stall->length - world.now());
}

void RankProcess::on_disk(DiskId id, std::function<RankEvent(Disk&)> job) {
  const auto delay = [this] { return disk_delay(); };
  const auto no_delay = [] { return Seconds{0}; };
  auto& [client, thread] =
      disks_.try_emplace(id, Client(job_.server, rank_, host_, id.folder), Thread(*this, delay, no_delay))
          .first->second;
  if (world.witness_mount != nullptr && id == DiskId{} && !client.witnesses)
    client.witnesses =
        std::make_unique<ModelWitnessClient>(*this, fmt::format("job {}", scenario.seed), host_);
  thread.submit([this, &disk = client, job = std::move(job)](std::string& stuck_in) -> Event {
    RankEvent answer = job(disk);
    stuck_in = disk.stuck_in();
    for (const std::string& line : disk.take_trace()) world.note(name_, line);
    return [this, answer = std::move(answer)] { handle(answer); };
  });
}

// As in the daemon, the journal has one thread, and other requests need not wait for each other. A kill can
// fall between the effect of a request and its answer.
void RankProcess::on_store(campaign::StoreRequest request) {
  job_.audit.requested(rank_, request);
  const auto delay = [this] { return world.delay(scenario.store_delay, scenario.pace) / 2; };
  std::size_t index = is_for_journal(request) ? 0 : 1;
  while (index > 0 && index < store_threads_.size() && store_threads_[index].backlog() > 0) ++index;
  while (store_threads_.size() <= index) store_threads_.emplace_back(*this, delay, delay);

  store_threads_[index].submit(
      [this, request = std::move(request), asked_at = world.now()](std::string& stuck_in) -> Event {
        std::vector<campaign::Event> answers;
        campaign::Event last =
            store_client_.perform(request, [&](campaign::Event part) { answers.push_back(std::move(part)); });
        answers.push_back(std::move(last));
        stuck_in = store_.take_stuck_call();
        if (world.traced && !describe(request, world.folder).empty())
          world.note(name_, describe(request, world.folder));
        return [this, request, asked_at, answers = std::move(answers)] {
          job_.audit.answered(rank_, request, asked_at, answers);
          for (const campaign::Event& each : answers) handle(each);
        };
      });
}

}  // namespace mpid::sim
