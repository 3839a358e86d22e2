#include "mpi/transport.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <list>
#include <set>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "mpi/library_defaults.hpp"
#include "mpi/watchdog.hpp"
#include "os/record_file.hpp"

namespace mpid {
namespace {

constexpr Seconds kInitLimit{600};
constexpr Seconds kHandshakeLimit{2};
/// There, giving up on a peer costs the exit status.
constexpr Seconds kHandshakeLimitUnderSrun{20};
constexpr Seconds kQuietBeforeFinalize{0.2};
constexpr Seconds kFinalizeLimit{5};
constexpr Seconds kAbortLimit{5};
constexpr Seconds kPollPause{500e-6};
/// Under srun: how often a rank looks whether an abort is announced, and how long it has to answer.
constexpr Seconds kAbortPollPeriod{0.1};
constexpr Seconds kAbortAnswerLimit{3};
/// A rank that still polls would report the closed connections of those that have left.
constexpr Seconds kQuietBeforeLeaving{0.5};

std::string error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

}  // namespace

struct Transport::Transfer {
  Channel channel;
  Rank peer;
  std::string bytes;
  MPI_Request request = MPI_REQUEST_NULL;
};

struct Transport::Transfers {
  // MPI holds pointers into these, so they must not move.
  std::list<Transfer> sends;
  std::list<Transfer> receives;
  std::set<Rank> peers;
};

Transport::Transport() : transfers_(std::make_unique<Transfers>()) {
  const LibraryDefaults defaults;
  const Watchdog watchdog(kInitLimit, [] {
    std::fputs("symcc-mpid: MPI_Init does not return; can the hosts reach each other?\n", stderr);
    ::_exit(kExitStartup);
  });
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (provided < MPI_THREAD_FUNNELED) {
    std::fputs("symcc-mpid: this MPI library allows no threads; use one with MPI_THREAD_FUNNELED\n", stderr);
    wait_until_read(STDERR_FILENO, kAbortLimit);
    finalize_and_exit(kExitStartup);
  }
}

Transport::~Transport() = default;

std::string Transport::processor_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  if (const int result = MPI_Get_processor_name(name.data(), &length); result != MPI_SUCCESS) {
    throw std::runtime_error("MPI_Get_processor_name: " + error_text(result));
  }
  return {name.data(), static_cast<std::size_t>(std::clamp(length, 0, MPI_MAX_PROCESSOR_NAME))};
}

void Transport::send(Channel channel, Rank to, std::string bytes) {
  if (bytes.size() > std::numeric_limits<int>::max()) {
    succeeded(MPI_ERR_COUNT, "MPI_Isend");
    return;
  }
  transfers_->peers.insert(to);
  Transfer& out = transfers_->sends.emplace_back(Transfer{channel, to, std::move(bytes)});
  succeeded(MPI_Isend(out.bytes.data(), static_cast<int>(out.bytes.size()), MPI_BYTE, to,
                      static_cast<int>(channel), MPI_COMM_WORLD, &out.request),
            "MPI_Isend", to);
}

void Transport::wait_for_sends(std::size_t count, Seconds limit) {
  const auto finished = [this](Transfer& transfer) { return over(transfer); };
  for (const Deadline deadline(limit); transfers_->sends.size() > count && !deadline.passed();) {
    if (transfers_->sends.remove_if(finished) == 0) std::this_thread::sleep_for(kPollPause);
  }
}

std::optional<Incoming> Transport::receive(Channel channel) {
  if (launcher_.kind == Launcher::Kind::kSrun) obey_abort();
  return poll(channel);
}

std::optional<Incoming> Transport::poll(Channel channel) {
  const auto finished = [this](Transfer& transfer) { return over(transfer); };
  while (!transfers_->sends.empty() && finished(transfers_->sends.front())) transfers_->sends.pop_front();

  // A probe looks first and makes progress afterwards, so what has just arrived shows only the second time.
  int found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
    succeeded(
        MPI_Improbe(MPI_ANY_SOURCE, static_cast<int>(channel), MPI_COMM_WORLD, &found, &message, &status),
        "MPI_Improbe");
  }
  if (found != 0) {
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    transfers_->peers.insert(status.MPI_SOURCE);
    // The receive must not block either, since the body of a long message arrives only while its sender runs.
    Transfer& in =
        transfers_->receives.emplace_back(Transfer{channel, status.MPI_SOURCE, std::string(size, '\0')});
    succeeded(MPI_Imrecv(in.bytes.data(), size, MPI_BYTE, &message, &in.request), "MPI_Imrecv", in.peer);
  }

  std::set<Rank> held_up;
  for (auto in = transfers_->receives.begin(); in != transfers_->receives.end(); ++in) {
    if (in->channel != channel || held_up.contains(in->peer)) continue;
    if (finished(*in)) {
      Incoming incoming{in->peer, std::move(in->bytes)};
      transfers_->receives.erase(in);
      return incoming;
    }
    held_up.insert(in->peer);
  }
  // All sends are tested only when nothing was received. Otherwise a root with many slow peers would test
  // each of them again for every message.
  transfers_->sends.remove_if(finished);
  return std::nullopt;
}

bool Transport::transferring() const { return !transfers_->sends.empty() || !transfers_->receives.empty(); }

Result<Done> Transport::check() { return std::exchange(health_, Done{}); }

bool Transport::over(Transfer& transfer) {
  int done = 0;
  return !succeeded(MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE), "MPI_Test", transfer.peer) ||
         done != 0;
}

bool Transport::succeeded(int result, const char* call, std::optional<Rank> peer) {
  if (result == MPI_SUCCESS) return true;
  if (!health_) return false;
  Error error{.detail = fmt::format("{}: {}", call, one_line(error_text(result)))};
  if (peer) {
    error.category = Category::kPeerSilent;
    error.rank = peer;
    error.other_rank = rank_;
    error.detail += fmt::format("; rank {} has lost its connection to rank {}", rank_, *peer);
  }
  health_ = std::move(error);
  return false;
}

void Transport::finalize_and_exit(int exit_code) {
  // Once mpiexec has forwarded a signal it reports 0 whatever the ranks return, and only an abort gets a code
  // through. Under srun it is the other way round: an abort becomes 137.
  if (exit_code != kExitOk && launcher_.kind == Launcher::Kind::kHydra) {
    if (rank_ != kRoot) std::this_thread::sleep_for(2 * kAbortLimit);
    abort(exit_code);
  }
  const bool under_srun = launcher_.kind == Launcher::Kind::kSrun;
  if (size_ > 1) {
    const Seconds limit = under_srun ? kHandshakeLimitUnderSrun : kHandshakeLimit;
    const Watchdog watchdog(limit + 2 * kAbortLimit, [&] { leave_without_mpi(exit_code); });
    // srun would wait for ever for a rank that is frozen.
    if (!prepare_to_finalize(limit) && under_srun) abort(exit_code);
  }
  {
    const Watchdog watchdog(kFinalizeLimit, [&] { leave_without_mpi(exit_code); });
    MPI_Finalize();
  }
  // MPICH 5 disconnects from its launcher in an exit handler. Without that, Hydra kills the other
  // ranks.
  const Watchdog watchdog(kFinalizeLimit, [exit_code] { ::_exit(exit_code); });
  std::exit(exit_code);
}

// MPI_Finalize over UCX and TCP deadlocks unless every pair that has talked has exchanged a message both
// ways, and all ranks then stay out of MPI for a moment.
bool Transport::prepare_to_finalize(Seconds limit) {
  std::set<Rank> sent_to;
  std::set<Rank> heard;
  const Deadline deadline(limit);
  do {
    for (const Rank peer : transfers_->peers) {
      if (sent_to.insert(peer).second) send(Channel::kFinalize, peer, {});
    }
    std::this_thread::sleep_for(kPollPause);
    while (receive(Channel::kJob)) continue;
    while (const std::optional<Incoming> incoming = receive(Channel::kFinalize)) heard.insert(incoming->from);
  } while ((heard != sent_to || sent_to != transfers_->peers || transferring()) && !deadline.passed());
  std::this_thread::sleep_for(kQuietBeforeFinalize);
  return heard == sent_to;
}

// MPI_Finalize hangs, as it often does once a packet is lost. MPI_Abort would be illegal on this thread, and
// in the middle of MPI_Finalize it fails with a status of its own.
void Transport::leave_without_mpi(int exit_code) const {
  if (launcher_.kind == Launcher::Kind::kSrun) leave_step(exit_code);
  // Hydra takes the status from the request, unless it sees a rank die first.
  if (link_.request_abort(exit_code)) std::this_thread::sleep_for(2 * kAbortLimit);
  ::_exit(exit_code);
}

void Transport::abort(int exit_code) {
  // In a world of one rank MPI_Abort only exits, and Hydra then reports 1 about once in a thousand times.
  if (size_ == 1 && launcher_.kind == Launcher::Kind::kHydra) leave_without_mpi(exit_code);
  if (size_ > 1) {
    const Watchdog watchdog(kAbortLimit, [this, exit_code] {
      std::ignore = link_.request_abort(exit_code);
      ::_exit(exit_code);
    });
    if (launcher_.kind == Launcher::Kind::kSrun && announce_abort(exit_code)) leave_step(exit_code);
    MPI_Abort(MPI_COMM_WORLD, exit_code);
  }
  ::_exit(exit_code);
}

// srun answers an abort with SIGKILL for every task, and then reports 137. So if all ranks can still act,
// each exits with the code instead.
bool Transport::announce_abort(int exit_code) {
  for (Rank rank = kRoot; rank < size_; ++rank) {
    if (rank != rank_) send(Channel::kAbort, rank, wire::encode(exit_code));
  }
  std::set<Rank> leaving{rank_};
  for (const Deadline deadline(kAbortAnswerLimit); std::ssize(leaving) < size_ && !deadline.passed();) {
    if (const std::optional<Incoming> answer = poll(Channel::kAbort)) {
      leaving.insert(answer->from);
    } else {
      std::this_thread::sleep_for(kPollPause);
    }
  }
  return std::ssize(leaving) == size_;
}

void Transport::obey_abort() {
  const Instant now = read_clock().running;
  if (now < look_for_abort_at_) return;
  look_for_abort_at_ = now + kAbortPollPeriod;
  const std::optional<Incoming> order = poll(Channel::kAbort);
  if (!order) return;
  send(Channel::kAbort, order->from, order->bytes);
  wait_for_sends(0, kAbortPollPeriod);
  leave_step(wire::decode<int>(order->bytes).value_or(kExitFailure));
}

// A thread that hangs in the kernel may keep this process from ending, and srun would wait for ever. The late
// request covers that. Otherwise the step is over before it is sent.
void Transport::leave_step(int exit_code) const {
  std::this_thread::sleep_for(kQuietBeforeLeaving);
  link_.request_abort_later(exit_code, 2 * kAbortLimit);
  ::_exit(exit_code);
}

}  // namespace mpid
