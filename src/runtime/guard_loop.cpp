#include "runtime/guard_loop.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "base/overloaded.hpp"
#include "guard/core.hpp"
#include "mpi/library.hpp"
#include "os/entropy.hpp"
#include "os/host.hpp"
#include "os/signals.hpp"
#include "report/wording.hpp"
#include "runtime/daemon_process.hpp"
#include "runtime/guard_start.hpp"
#include "runtime/metrics_file.hpp"
#include "runtime/warden_link.hpp"

namespace mpid {
namespace {

/// How long the last records, and then the last message, may take.
constexpr Seconds kGuardDrainTime{3};
/// Past this many writes that wait for the metrics file, records are dropped.
constexpr std::size_t kMaxRecordBacklog = 16384;

class GuardLoop {
 public:
  GuardLoop(const Settings& settings, GuardSettings guard) : settings_(settings), guard_(std::move(guard)) {}

  [[noreturn]] void run(const std::vector<std::string>& daemon_environment) {
    const Result<guard::DaemonPlan> plan = prepare_daemon(settings_, guard_, daemon_environment, log_);
    if (!plan) exit({exit_code(plan.error()), plan.error().detail});
    guard_.planned_hosts = plan->hosts;
    open_records();
    start_processes(plan->launch);
    guard::GuardCore core(settings_, guard_, read_clock());
    for (Instant until{};; until = core.next_tick()) {
      for (guard::Event& event : wait(until)) {
        for (guard::Action& action : core.handle(std::move(event), read_clock())) perform(action);
      }
      follow_rotation();
    }
  }

 private:
  void open_records() {
    const std::string& path = settings_.metrics_file;
    if (path.empty()) return;
    const auto opened = records_.call_within(settings_.probe_timeout, [this] { return metrics_.open(); });
    keeps_records_ = opened && *opened;
    if (keeps_records_) return;
    const std::string problem = opened ? opened->error().text()
                                       : fmt::format("open({}) did not return within {}", path,
                                                     duration_text(settings_.probe_timeout));
    if (guard_.on_failure == OnFailure::kWarn) return warn_of_lost_records(problem);
    exit({kExitStartup, fmt::format("the records cannot be kept: {}, so {} was never started", problem,
                                    guard_.command.front())});
  }

  void start_processes(const Launch& daemon_launch) {
    log_.flush(kGuardDrainTime);  // Standard error is about to be the daemon's for a moment.
    Io<Done> step = daemon_.start(daemon_launch);
    if (step)
      step =
          warden_.emplace(guard_.mark, guard::WardenSetup{guard_.stop_signal, settings_.shutdown_grace, true})
              .health();
    Io<CommandKeeper> keeper = step ? CommandKeeper::start(command_environment_) : step.error();
    if (!keeper) exit({kExitStartup, "cannot start a process: " + keeper.error().text()});
    command_ = std::move(*keeper);
  }

  /// Sleeps until something happens or `until` comes, and returns what has happened.
  std::vector<guard::Event> wait(Instant until) {
    std::vector<pollfd> watched;
    for (const int each : daemon_.descriptors()) watched.push_back({each, POLLIN, 0});
    for (const int each : {signals_.get(), command_->descriptor(), warden_->descriptor()})
      watched.push_back({each, POLLIN, 0});
    const Seconds length =
        std::clamp(until - read_clock().running, Seconds::zero(), RunningClock::kLongestSleep);
    poll(watched.data(), watched.size(), 1 + static_cast<int>(length.count() * 1000));

    std::vector<guard::Event> events;
    const auto add_reports = [&](const auto& reports, guard::Reach reach) {
      for (const auto& report : reports) {
        std::visit(Overloaded{
                       [&](SignalSeen signal) {
                         events.emplace_back(guard::SignalCaught{signal.number, reach});
                       },
                       [&](const ProcessExit& exit) { events.emplace_back(guard::CommandExited{exit}); },
                       [&](const CommandGone& gone) { events.emplace_back(gone); },
                   },
                   report);
      }
    };
    add_reports(command_->take_reports(), guard::Reach::kGroup);
    if (command_->finished()) events.emplace_back(guard::OrphansExited{});
    add_reports(warden_->take_reports(), guard::Reach::kJob);
    daemon_.take_events(log_, events);
    for (const int number : read_signals(signals_)) events.emplace_back(guard::SignalCaught{number});
    events.emplace_back(Tick{});
    return events;
  }

  void perform(guard::Action& action) {
    std::visit(
        Overloaded{
            [&](guard::StartCommand) {
              command_->launch({.arguments = guard_.command,
                                .environment = command_environment_,
                                .stop_signal = 0,
                                .signals = guard_.inherited_signals});
            },
            [&](guard::SignalCommand signal) { command_->signal(signal.number, signal.only_outside_group); },
            [&](guard::SuspendGuard signal) { take_default_action(signal.number); },
            [&](const WardenOrder& order) { warden_->send(order); },
            [&](GuardOrder order) { daemon_.tell(order); },
            [&](guard::TerminateDaemon) { daemon_.terminate(); },
            [&](guard::AppendRecords& records) { append_records(std::move(records.lines)); },
            [&](const LogLine& line) { say(line); },
            [&](const guard::GuardExit& last) { exit(last); },
        },
        action);
  }

  /// A file that is full or hangs costs the records and one warning, but does not end the command.
  void append_records(std::string lines) {
    if (!keeps_records_) return;
    if (unsynced_ > kMaxRecordBacklog) return warn_of_lost_records(settings_.metrics_file + " takes no more");
    ++unsynced_;
    records_.submit([this, lines = std::move(lines)] {
      const Io<Done> written = metrics_.append(lines);
      if (!written) warn_of_lost_records(written.error().text());
      // The sync makes a network file system show the records to `status` on another host.
      if (--unsynced_ == 0) fdatasync(metrics_.descriptor().get());
    });
  }

  void follow_rotation() {
    if (!keeps_records_ || !metrics_.look_due() || records_.backlog() > kMaxRecordBacklog) return;
    records_.submit([this] {
      if (const Io<Done> done = metrics_.follow_rotation(); !done) warn_of_lost_records(done.error().text());
    });
  }

  void warn_of_lost_records(const std::string& reason) {
    std::call_once(warned_, [&] { say({LogLevel::kWarn, "records are being lost: " + reason}); });
  }

  void say(const LogLine& line) { log_.write({line.level, printable(line.text)}); }

  [[noreturn]] void exit(const guard::GuardExit& last) {
    if (keeps_records_ && !records_.drain(kGuardDrainTime))
      warn_of_lost_records(settings_.metrics_file + " takes no more");
    say(last.last_message());
    log_.flush(kGuardDrainTime);
    _exit(last.status);
  }

  const Settings& settings_;
  GuardSettings guard_;
  Descriptor signals_ = catch_all_signals();  // Before the threads, which inherit the signal mask.
  Log log_{settings_.log_level, false, "%n guard: %v"};
  BlockingWorker records_;
  MetricsFile metrics_{settings_.metrics_file};
  bool keeps_records_ = false;
  std::atomic<std::size_t> unsynced_ = 0;
  std::once_flag warned_;
  const std::vector<std::string> command_environment_ = guard::with_mark(current_environment(), guard_.mark);
  std::optional<CommandKeeper> command_;
  std::optional<WardenLink> warden_;
  DaemonProcess daemon_;
};

}  // namespace

void run_guard(const Settings& settings, GuardSettings guard,
               const std::vector<std::string>& daemon_environment) {
  const Io<std::string> boot_id = read_boot_id();
  guard.host = {read_host_name(), boot_id ? *boot_id : ""};
  guard.inherited_signals = inherited_signals();
  guard.mpi = mpi_library();
  guard.mark = random_name();
  guard.daemon_flags.push_back(fmt::format("{}={},{}", kGuardLinkFlag, guard.mark,
                                           guard.on_failure == OnFailure::kStop ? guard.stop_signal : 0));
  GuardLoop(settings, std::move(guard)).run(daemon_environment);
}

}  // namespace mpid
