#include "node/muster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <variant>

#include "base/wire.hpp"
#include "storage/mount_table.hpp"

namespace mpid {
namespace {

using std::chrono::steady_clock;

/// Covers the root's own wait for the ranks, and then the longest that it waits for DIR and the metrics file.
constexpr Seconds kWaitForWelcome = kShortestSilence + Seconds{2 * 60 + 5};

using Answer = std::variant<Welcome, Leave>;

template <typename T>
std::optional<std::pair<Rank, T>> await(Transport& transport, Instant deadline) {
  while (steady_clock::now() < deadline) {
    if (const std::optional<Incoming> incoming = transport.receive(Channel::kMuster)) {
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

Identity disguise(Identity identity, Rank rank, const Settings& settings) {
  if (settings.rehearse > 0 && identity.error.empty())
    identity.name = rehearsal_name(rank, settings.rehearse);
  return identity;
}

Result<std::vector<Identity>, Error> gather_identities(Transport& transport, const Identity& own) {
  std::vector<Identity> identities(transport.size());
  std::vector<bool> heard(identities.size());
  identities[kRoot] = own;
  heard[kRoot] = true;
  const Instant deadline = steady_clock::now() + kShortestSilence;
  for (int missing = transport.size() - 1; missing > 0; --missing) {
    auto hello = await<Identity>(transport, deadline);
    if (!hello) {
      const auto rank = static_cast<Rank>(std::find(heard.begin(), heard.end(), false) - heard.begin());
      return Error{.stage = Stage::kStartup,
                   .category = Category::kPeerSilent,
                   .rank = rank,
                   .detail = fmt::format("rank {} has not reported within {:g} s of the start", rank,
                                         kShortestSilence.count())};
    }
    identities.at(hello->first) = std::move(hello->second);
    heard[hello->first] = true;
  }
  return identities;
}

void welcome(Transport& transport, const Settings& settings, const std::vector<Role>& roles) {
  for (Rank rank = kRoot + 1; rank < transport.size(); ++rank) {
    transport.send(Channel::kMuster, rank, wire::encode(Answer{Welcome{settings, roles.at(rank)}}));
  }
}

void dismiss(Transport& transport, int exit_code) {
  for (Rank rank = kRoot + 1; rank < transport.size(); ++rank) {
    transport.send(Channel::kMuster, rank, wire::encode(Answer{Leave{exit_code}}));
  }
  transport.leave_together(exit_code);
}

Welcome report_to_root(Transport& transport, const Identity& own) {
  transport.send(Channel::kMuster, kRoot, wire::encode(own));
  auto answer = await<Answer>(transport, steady_clock::now() + kWaitForWelcome);
  if (!answer) {
    std::fputs("symcc-mpid: rank 0 has not dealt the roles; ending the job\n", stderr);
    transport.abort(kExitStartup);
  }
  if (const Leave* leave = std::get_if<Leave>(&answer->second)) transport.leave_together(leave->exit_code);
  return std::get<Welcome>(std::move(answer->second));
}

}  // namespace mpid
