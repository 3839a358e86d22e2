#include "mpi/transport.hpp"

#include <fmt/core.h>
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

#include "mpi/watchdog.hpp"

namespace mpid {
namespace {

constexpr Seconds kInitLimit{600};
constexpr Seconds kHandshakeLimit{2};
constexpr Seconds kQuietBeforeFinalize{0.2};
constexpr Seconds kFinalizeLimit{5};
constexpr Seconds kAbortLimit{5};

std::string error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

}  // namespace

struct Transport::Transfers {
  struct Transfer {
    Channel channel;
    Rank peer;
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // MPI holds pointers into these, so they must not move.
  std::list<Transfer> sends;
  std::list<Transfer> receives;
  std::set<Rank> peers;
};

Transport::Transport() : transfers_(std::make_unique<Transfers>()) {
  // The verdict says why a job is aborted. This shortens MPICH's own line about it.
  ::setenv("MPIR_CVAR_SUPPRESS_ABORT_MESSAGE", "1", 0);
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
  Transfers::Transfer& out =
      transfers_->sends.emplace_back(Transfers::Transfer{channel, to, std::move(bytes)});
  succeeded(MPI_Isend(out.bytes.data(), static_cast<int>(out.bytes.size()), MPI_BYTE, to,
                      static_cast<int>(channel), MPI_COMM_WORLD, &out.request),
            "MPI_Isend");
}

std::optional<Incoming> Transport::receive(Channel channel) {
  const auto finished = [this](Transfers::Transfer& transfer) {
    int done = 0;
    return !succeeded(MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE), "MPI_Test") || done != 0;
  };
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
    Transfers::Transfer& in = transfers_->receives.emplace_back(
        Transfers::Transfer{channel, status.MPI_SOURCE, std::string(size, '\0')});
    succeeded(MPI_Imrecv(in.bytes.data(), size, MPI_BYTE, &message, &in.request), "MPI_Imrecv");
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

bool Transport::succeeded(int result, const char* call) {
  if (result != MPI_SUCCESS && health_)
    health_ = Error{.detail = fmt::format("{}: {}", call, error_text(result))};
  return result == MPI_SUCCESS;
}

void Transport::finalize_and_exit(int exit_code) {
  // Once mpiexec has forwarded a signal it reports 0 whatever the ranks return, and only an abort gets a code
  // through. Under srun it is the other way round: an abort becomes 137.
  if (exit_code != kExitOk && launcher_.kind == Launcher::Kind::kHydra) {
    if (rank_ != kRoot) std::this_thread::sleep_for(2 * kAbortLimit);
    abort(exit_code);
  }
  {
    const Watchdog watchdog(kHandshakeLimit + kFinalizeLimit, [&] { abort(exit_code); });
    if (size_ > 1) prepare_to_finalize();
    MPI_Finalize();
  }
  // MPICH 5 disconnects from its launcher in an exit handler. Without that, Hydra kills the other
  // ranks.
  const Watchdog watchdog(kFinalizeLimit, [exit_code] { ::_exit(exit_code); });
  std::exit(exit_code);
}

// MPI_Finalize over UCX and TCP deadlocks unless every pair that has talked has exchanged a message both
// ways, and all ranks then stay out of MPI for a moment.
void Transport::prepare_to_finalize() {
  std::set<Rank> sent_to;
  std::set<Rank> heard;
  const Deadline deadline(kHandshakeLimit);
  do {
    for (const Rank peer : transfers_->peers) {
      if (sent_to.insert(peer).second) send(Channel::kFinalize, peer, {});
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    while (receive(Channel::kJob)) continue;
    while (const std::optional<Incoming> incoming = receive(Channel::kFinalize)) heard.insert(incoming->from);
  } while ((heard != sent_to || sent_to != transfers_->peers || transferring()) && !deadline.passed());
  std::this_thread::sleep_for(kQuietBeforeFinalize);
}

void Transport::abort(int exit_code) const {
  if (size_ > 1 || launcher_.kind == Launcher::Kind::kHydra) {
    const Watchdog watchdog(kAbortLimit, [exit_code] { ::_exit(exit_code); });
    MPI_Abort(MPI_COMM_WORLD, exit_code);
  }
  ::_exit(exit_code);
}

}  // namespace mpid
