// transport_check EXIT_CODE|bad-rank: checks Transport on every rank. Run it under mpiexec, with any number
// of ranks. With `bad-rank` it also makes a call that fails, and then aborts with 70.
#include <cstdlib>
#include <thread>

#include "mpi/transport.hpp"
#include "os/clock.hpp"

namespace mpid {
namespace {

/// Far more than MPI sends without the receiver's help.
constexpr std::size_t kLarge = std::size_t{8} << 20U;
constexpr const char* kLastOnChannel = "sent last";

Incoming next(Transport& transport, Channel channel) {
  for (const Deadline deadline(Seconds{60}); !deadline.passed(); std::this_thread::sleep_for(Seconds{1e-4})) {
    if (std::optional<Incoming> incoming = transport.receive(channel)) return std::move(*incoming);
  }
  broken_invariant("a message arrives", __FILE__, __LINE__);
}

/// A short message must not overtake a long one, and an empty one is a message too.
std::vector<std::string> messages_of(Rank sender) {
  return {std::string(kLarge, static_cast<char>('a' + sender)), "", std::string("a\0b", 3),
          std::to_string(sender)};
}

void exchange_with_all(Transport& transport) {
  // Every rank sends all before it receives any, so a send that blocked would hang them.
  for (Rank to = kRoot; to < transport.size(); ++to) {
    for (std::string& bytes : messages_of(transport.rank()))
      transport.send(Channel::kJob, to, std::move(bytes));
    transport.send(Channel::kBootstrap, to, kLastOnChannel);
  }
  for (int count = 0; count < transport.size(); ++count) {
    ensure(next(transport, Channel::kBootstrap).bytes == kLastOnChannel,
           "a message waits on its own channel");
  }
  std::vector<std::vector<std::string>> received(transport.size());
  for (std::size_t count = 0; count < received.size() * messages_of(kRoot).size(); ++count) {
    Incoming incoming = next(transport, Channel::kJob);
    received.at(incoming.from).push_back(std::move(incoming.bytes));
  }
  for (Rank from = kRoot; from < transport.size(); ++from) {
    ensure(received[from] == messages_of(from), "the messages of each sender arrive whole and in order");
  }
  for (const Deadline deadline(Seconds{60}); transport.transferring() && !deadline.passed();) {
    ensure(!transport.receive(Channel::kJob), "no message arrives twice");
  }
  ensure(!transport.transferring() && transport.check(), "all transfers end without a failure");
}

/// Does not return on the root before every rank has got this far.
void report_to_root(Transport& transport) {
  transport.send(Channel::kBootstrap, kRoot, kLastOnChannel);
  for (int count = 0; transport.rank() == kRoot && count < transport.size(); ++count)
    next(transport, Channel::kBootstrap);
}

}  // namespace
}  // namespace mpid

int main(int argc, char** argv) {
  using namespace mpid;
  ensure(argc == 2, "usage: transport_check EXIT_CODE|bad-rank");
  Transport transport;
  exchange_with_all(transport);
  if (std::string_view(argv[1]) == "bad-rank") {
    transport.send(Channel::kJob, transport.size(), "to nobody");
    const Result<Done> health = transport.check();
    ensure(!health && health.error().detail.starts_with("MPI_Isend: "), "a call that fails is reported");
    transport.abort(transport.check() ? kExitFailure : EXIT_FAILURE);
  }
  report_to_root(transport);
  transport.finalize_and_exit(std::atoi(argv[1]));
}
