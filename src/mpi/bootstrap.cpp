#include "mpi/bootstrap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <thread>
#include <variant>

#include "base/wire.hpp"
#include "job/messages.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace mpid {
namespace {

/// Covers the root's own wait for the ranks, and then the longest that it waits for DIR and the metrics file.
constexpr Seconds kWaitForRole = kShortestSilence + Seconds{2 * 60 + 5};

/// Bounds the root's memory. Ranks that have their roles expect keepalives soon, so it stops waiting for slow
/// ones after a while.
constexpr std::size_t kMaxRolesUnderWay = 1024;
constexpr Seconds kPatienceWithSends{10};

using BootstrapReply = std::variant<RoleAssignment, Exit>;

template <typename T>
std::optional<std::pair<Rank, T>> await(Transport& transport, const Deadline& deadline) {
  while (!deadline.passed()) {
    if (const std::optional<Incoming> incoming = transport.receive(Channel::kBootstrap)) {
      if (std::optional<T> value = wire::decode<T>(incoming->bytes))
        return {{incoming->from, std::move(*value)}};
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }
  return std::nullopt;
}

}  // namespace

Identity read_identity() {
  std::string name = Transport::processor_name();
  const Io<std::string> boot_id = read_boot_id();
  if (!boot_id) return {name, {}, boot_id.error().text()};
  return {name, *boot_id};
}

Result<std::vector<Identity>> gather_identities(Transport& transport, const Identity& own) {
  std::vector<Identity> identities(transport.size());
  std::vector<bool> heard(identities.size());
  identities[kRoot] = own;
  heard[kRoot] = true;
  const Deadline deadline(kShortestSilence);
  for (int missing = transport.size() - 1; missing > 0; --missing) {
    auto identity = await<Identity>(transport, deadline);
    if (!identity) {
      const auto rank = static_cast<Rank>(std::find(heard.begin(), heard.end(), false) - heard.begin());
      return Error{.stage = Stage::kStartup,
                   .category = Category::kPeerSilent,
                   .rank = rank,
                   .detail = fmt::format("rank {} has not reported within {:g} s of the start", rank,
                                         kShortestSilence.count())};
    }
    identities.at(identity->first) = std::move(identity->second);
    heard[identity->first] = true;
  }
  return identities;
}

Role send_roles(Transport& transport, const Settings& settings, const Topology& topology,
                const std::string& start_id) {
  Role own;
  const Deadline patience(kPatienceWithSends);
  for_each_role(topology, settings, start_id, [&](Rank rank, const Role& role) {
    if (rank == kRoot) {
      own = role;
      return;
    }
    transport.send(Channel::kBootstrap, rank, wire::encode(BootstrapReply{RoleAssignment{settings, role}}));
    if (!patience.passed()) transport.wait_for_sends(kMaxRolesUnderWay, kPatienceWithSends / 10);
  });
  return own;
}

void abort_bootstrap(Transport& transport, int exit_code) {
  for (Rank rank = kRoot + 1; rank < transport.size(); ++rank) {
    transport.send(Channel::kBootstrap, rank, wire::encode(BootstrapReply{Exit{exit_code}}));
  }
  transport.finalize_and_exit(exit_code);
}

RoleAssignment await_role(Transport& transport, const Identity& own) {
  transport.send(Channel::kBootstrap, kRoot, wire::encode(own));
  auto answer = await<BootstrapReply>(transport, Deadline(kWaitForRole));
  if (!answer) {
    std::fputs("symcc-mpid: rank 0 has not assigned the roles; ending the job\n", stderr);
    transport.abort(kExitStartup);
  }
  if (const Exit* exit = std::get_if<Exit>(&answer->second)) transport.finalize_and_exit(exit->exit_code);
  return std::get<RoleAssignment>(std::move(answer->second));
}

}  // namespace mpid
