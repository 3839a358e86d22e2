#include "node/event_loop.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <utility>

#include "node/muster.hpp"

namespace mpid {
namespace {

// MPI cannot wake a sleeper, and its blocking calls spin. So the loop polls: fast while things happen or are
// about to, and ever more slowly as they recede.
constexpr Seconds kShortestNap{100e-6};
constexpr Seconds kLongestNap{0.025};
constexpr Seconds kNapInTransfer{0.001};
/// Workers have their next inputs at hand, so quicker polls would only take CPU time from their runs.
constexpr Seconds kShortestNapAtWork{0.002};
constexpr double kNapShareOfQuiet = 0.25;

/// A longer gap between two readings of the clock means that the process did not run, as in a suspended job.
constexpr Seconds kSuspension{0.25};
/// The rest of its time lets the probe clean up, and report a late release as what it is.
constexpr double kReleaseShareOfProbe = 0.8;
/// Deadlines get their turn after this many messages.
constexpr int kMessagesPerTurn = 64;

sigset_t held_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGUSR1}) sigaddset(&signals, number);
  return signals;
}

Descriptor watch_signals() {
  const sigset_t signals = held_signals();
  const int descriptor = ::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
  ensure(descriptor >= 0, "a rank can watch for signals");
  return Descriptor(descriptor);
}

}  // namespace

// Blocked signals never reach the handlers that MPI_Init installs.
void hold_signals() {
  const sigset_t signals = held_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

EventLoop::EventLoop(const Settings& settings, const std::string& start_id, Transport& transport, Log& log,
                     Recorder* recorder)
    : settings_(settings),
      transport_(transport),
      log_(log),
      recorder_(recorder),
      signals_(watch_signals()),
      disk_({.directory = settings.directory,
             .kinds = settings.locks,
             .relies_on_durability = settings.command == Command::kRun,
             .release_patience =
                 std::min(settings.local_probe_timeout, generation_timeout(settings)) * kReleaseShareOfProbe},
            start_id) {}

void EventLoop::run(Node& node) {
  while (true) {
    const bool more = feed(node);
    const Instant at = read_clock(node);
    const Instant next = node.turn(at);
    if (const std::optional<Departure>& departure = node.departure()) {
      log_.drain();
      if (departure->together) transport_.leave_together(departure->exit_code);
      transport_.abort(departure->exit_code);
    }
    const Seconds length = more ? Seconds{0} : nap_length(node, at);
    nap(node, std::clamp(next - at, Seconds{0}, length));
  }
}

// A suspension is forgiven before any event that follows it, or it would also put off that event's deadlines.
Instant EventLoop::read_clock(Node& node) {
  const Instant now = std::chrono::steady_clock::now();
  if (const Seconds gap = now - std::exchange(last_reading_, now); gap > kSuspension) {
    node.forgive(gap);
    if (recorder_ != nullptr) recorder_->forgive(gap);
  }
  return now;
}

bool EventLoop::feed(Node& node) {
  const Instant now = read_clock(node);
  if (std::exchange(inbox_ready_, false)) inbox_.deliver(now);
  if (std::optional<Error> trouble = recorder_ != nullptr ? recorder_->take_trouble() : std::nullopt) {
    node.fail(std::move(*trouble));
  }
  if (std::optional<std::string> failure = transport_.take_failure()) {
    node.fail({.category = Category::kIoError, .detail = std::move(*failure)});
  }
  for (int count = 0; count < kMessagesPerTurn; ++count) {
    const std::optional<Incoming> incoming = transport_.receive(Channel::kJob);
    if (!incoming) return false;
    node.receive(incoming->from, incoming->bytes, read_clock(node));
  }
  return true;
}

Seconds EventLoop::nap_length(const Node& node, Instant at) const {
  const Seconds longest = transport_.transferring() ? kNapInTransfer : kLongestNap;
  const Seconds for_work =
      std::min(longest, std::max(kShortestNapAtWork, (at - node.worked_at()) * kNapShareOfQuiet));
  // The proof cannot go on before this rank's own disk has answered, and that answer ends the nap.
  if (disk_jobs_ > 0) return for_work;
  const Seconds quiet = std::min(at - node.active_at(), std::chrono::abs(node.expected_at() - at));
  return std::clamp(quiet * kNapShareOfQuiet, kShortestNap, for_work);
}

void EventLoop::nap(Node& node, Seconds length) {
  std::array<pollfd, 2> watched{{{inbox_.descriptor(), POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
  const timespec span{0, std::chrono::ceil<std::chrono::nanoseconds>(length).count()};
  if (::ppoll(watched.data(), watched.size(), &span, nullptr) <= 0) return;
  inbox_ready_ = watched[0].revents != 0;
  signalfd_siginfo signal{};
  while (watched[1].revents != 0 && ::read(signals_.get(), &signal, sizeof signal) > 0) {
    if (signal.ssi_signo != SIGUSR1) node.finish(StopReason::kSignal);
  }
}

void EventLoop::on_disk(DiskJob job) {
  ++disk_jobs_;
  lane_.submit([this, job = std::move(job)] {
    inbox_.post([this, completion = job(disk_)](Instant at) {
      --disk_jobs_;
      completion(at);
    });
  });
}

Identity EventLoop::read_processor() { return disguise(read_identity(), transport_.rank(), settings_); }

}  // namespace mpid
