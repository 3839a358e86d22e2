#include "runtime/rank_loop.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/overloaded.hpp"
#include "mpi/bootstrap.hpp"
#include "os/signals.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

// MPI cannot wake a sleeping thread, and its blocking calls spin. So the loop polls: often while messages
// flow or are expected, and less and less often afterwards.
constexpr Seconds kShortestSleep{100e-6};
constexpr Seconds kLongestRankSleep{0.025};
constexpr Seconds kSleepInTransfer{0.001};
/// Workers have their next inputs at hand, so quicker polls would only take CPU time from their runs.
constexpr Seconds kShortestSleepInCampaign{0.002};
constexpr double kSleepPerQuietTime = 0.25;
static_assert(kLongestRankSleep <= RunningClock::kLongestSleep);

constexpr Seconds kLongestLauncherStall{600};

/// Deadlines are checked after this many messages.
constexpr int kMessagesPerTick = 64;

}  // namespace

RankLoop::RankLoop(const RankCore::Config& config, Transport& transport, Log& log, Recorder* recorder)
    : settings_(config.settings),
      transport_(transport),
      log_(log),
      recorder_(recorder),
      core_(config, read_clock()),
      disks_(settings_, config.role.start_id, config.identity.boot_id, inbox_),
      guard_orders_(settings_.guard ? STDIN_FILENO : -1) {
  const sigset_t signals = held_signals();
  signals_ = Descriptor(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  ensure(signals_.get() >= 0, "a rank can watch for signals");
  if (settings_.has_wardens() && config.rank == config.role.master.rank)
    warden_.emplace(settings_.guard->mark,
                    guard::WardenSetup{settings_.guard->stop_signal, settings_.shutdown_grace});
}

void RankLoop::run() {
  while (true) {
    const bool more = take_events();
    RankTick tick{.disk = disks_.latest_stall()};
    if (store_) store_->report_stalls(tick);
    handle(std::move(tick));
    const Instant now = read_clock().running;
    sleep(more ? Seconds{0} : std::clamp(core_.next_tick() - now, Seconds{0}, sleep_length(now)));
  }
}

bool RankLoop::take_events() {
  for (RankEvent& event : inbox_.take()) {
    if (std::holds_alternative<TasksDone>(event) || std::holds_alternative<Probed>(event) ||
        std::holds_alternative<WitnessReport>(event))
      awaits_disk_ = false;
    handle(std::move(event));
  }
  if (recorder_ != nullptr) recorder_->follow_rotation();
  for (const Result<Done>& health :
       {recorder_ != nullptr ? recorder_->check() : Done{}, transport_.check()}) {
    if (!health) handle(StopRequest::after(health.error()));
  }
  if (std::optional<RankEvent> delivered = verdict_delivered()) handle(std::move(*delivered));
  for (int count = 0; count < kMessagesPerTick; ++count) {
    std::optional<Incoming> incoming = transport_.receive(Channel::kJob);
    if (!incoming) return false;
    handle(std::move(*incoming));
  }
  return true;
}

void RankLoop::take_warden_reports() {
  for (const WardenLink::Report& report : warden_->take_reports()) {
    if (const auto* gone = std::get_if<CommandGone>(&report)) handle(*gone);
  }
  if (const Io<Done> health = warden_->health(); !health) {
    warden_.reset();
    handle(StopRequest::after(health.error().as(Category::kIoError)));
  }
}

// Every rank reads them, since srun copies its input to all tasks and waits for the slowest.
void RankLoop::take_guard_orders() {
  std::array<char, 256> bytes{};
  const ssize_t count = ::read(guard_orders_, bytes.data(), bytes.size());
  if (count <= 0) guard_orders_ = -1;
  for (ssize_t index = 0; index < count; ++index) {
    if (bytes.at(index) != '\n') handle(static_cast<GuardOrder>(bytes.at(index)));
  }
}

// While nobody reads mpiexec's output, it forwards nothing and cannot end the job. When it resumes, an abort
// overtakes what is still in the rank's pipes. So the root waits, and its keepalives go on, so that no other
// rank aborts.
std::optional<RankEvent> RankLoop::verdict_delivered() {
  if (!written_) return std::nullopt;
  const auto [exit_code, patience] = *written_;
  if (transport_.launcher().kind == Launcher::Kind::kHydra && Log::unread() && !patience.passed())
    return std::nullopt;
  written_.reset();
  return VerdictWritten{exit_code};
}

void RankLoop::handle(RankEvent event) {
  std::vector<RankEvent> answers;
  for (RankAction& action : core_.handle(std::move(event), read_clock())) {
    if (std::optional<RankEvent> answer = perform(std::move(action))) answers.push_back(std::move(*answer));
  }
  for (RankEvent& answer : answers) handle(std::move(answer));
}

std::optional<RankEvent> RankLoop::perform(RankAction action) {
  std::optional<RankEvent> answer;
  const auto on_disk = [this](DiskId id, std::function<RankEvent(Disk&)> job) {
    awaits_disk_ = true;
    disks_.submit(id, std::move(job));
  };
  const auto read_processor = [this] { return in_rehearsal(read_identity(), transport_.rank(), settings_); };
  std::visit(
      Overloaded{
          [&](Send<Message>& send) { transport_.send(Channel::kJob, send.to, encode(send.message)); },
          [&](ObserveAtStart& request) {
            on_disk(request.disk, [request](Disk& disk) { return request.perform(disk); });
          },
          [&](ObserveAgain& request) {
            answer = observe(request.capability, nullptr, read_processor, request.earlier);
          },
          [&](RunTasks& tasks) {
            const DiskId id = tasks.disk;
            on_disk(id, [tasks = std::move(tasks)](Disk& disk) { return run_tasks(tasks, disk); });
          },
          [&](LookForWitnesses& request) {
            on_disk(DiskId{}, [request](Disk& disk) { return disk.look(request); });
          },
          [&](campaign::StoreRequest& request) {
            if (!store_) store_.emplace(settings_, transport_.rank(), inbox_);
            store_->submit(std::move(request));
          },
          [&](OpenRunner&) { runner_.emplace(settings_.campaign, inbox_); },
          [&](campaign::Assign& assign) { runner_.value().submit(std::move(assign)); },
          [&](CloseRunner&) { runner_.value().close(); },
          [&](WardenOrder& order) {
            if (warden_) warden_->send(order);
          },
          [&](Record& record) { recorder_->emit(record); },
          [&](LogLine& line) {
            log_.write({line.level, printable(line.text)});
          },
          [&](WriteVerdict& write) {
            written_.emplace(recorder_->write_verdict(std::move(write.verdict)), kLongestLauncherStall);
            answer = verdict_delivered();
          },
          [&](ExitPlan& plan) {
            log_.drain();
            plan.together ? transport_.finalize_and_exit(plan.exit_code) : transport_.abort(plan.exit_code);
          },
      },
      action);
  return answer;
}

Seconds RankLoop::sleep_length(Instant now) const {
  const RankCore::Traffic traffic = core_.traffic();
  const Seconds longest = transport_.transferring() ? kSleepInTransfer : kLongestRankSleep;
  const Seconds for_campaign =
      std::min(longest, std::max(kShortestSleepInCampaign, (now - traffic.campaign_at) * kSleepPerQuietTime));
  // The proof cannot go on before this rank's own disk has answered, and that answer ends the sleep.
  if (awaits_disk_) return for_campaign;
  const Seconds quiet = std::min(now - traffic.control_at, std::chrono::abs(traffic.expected_at - now));
  return std::clamp(quiet * kSleepPerQuietTime, kShortestSleep, for_campaign);
}

void RankLoop::sleep(Seconds length) {
  std::array<pollfd, 4> watched{{{inbox_.descriptor(), POLLIN, 0},
                                 {signals_.get(), POLLIN, 0},
                                 {guard_orders_, POLLIN, 0},
                                 {warden_ ? warden_->descriptor() : -1, POLLIN, 0}}};
  const timespec span{0, std::chrono::ceil<std::chrono::nanoseconds>(length).count()};
  ::ppoll(watched.data(), watched.size(), &span, nullptr);
  if (watched[2].revents != 0) take_guard_orders();
  if (warden_ && (watched[3].revents != 0 || watched[3].fd < 0)) take_warden_reports();
  if (watched[1].revents == 0) return;
  for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo != SIGUSR1) handle(StopRequest{StopReason::kSignal});
  }
}

}  // namespace mpid
