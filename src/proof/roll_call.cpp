#include "proof/roll_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "proof/evidence.hpp"

namespace mpid {
namespace {

std::optional<LocalError> change(const Member& member, const Observation& seen) {
  if (seen.name != member.host) {
    return LocalError{fmt::format(R"(the processor name changed from "{}" to "{}")", member.host, seen.name)};
  }
  if (seen.boot_id != member.boot_id) return LocalError{"the boot id changed"};
  if (seen.capability != member.capability) return LocalError{"the file system's capabilities changed"};
  return std::nullopt;
}

}  // namespace

RollCall::RollCall(const Topology& topology) : seats_(topology.masters.size()) {
  Seat hosts_seen = 0;
  Seat next_extra = topology.hosts;
  for (const MasterRole& master : topology.masters) {
    const bool first_of_host = master.host == hosts_seen;
    const Seat seat = first_of_host ? hosts_seen++ : next_extra++;
    seats_.at(seat) = {.rank = master.rank,
                       .host = master.host_name,
                       .representative = first_of_host,
                       .workers = static_cast<std::uint32_t>(master.workers.size())};
    by_rank_.emplace_back(master.rank, seat);
  }
}

void RollCall::open(Generation generation) {
  generation_ = generation;
  errors_.clear();
}

void RollCall::record(Seat seat, const Observation& seen) {
  Member& member = seats_.at(seat);
  if (generation_ == 0) {
    member.boot_id = seen.boot_id;
    member.capability = seen.capability;
  }
  std::optional<LocalError> failure = seen.error ? seen.error : change(member, seen);
  if (!failure && !seen.capability) failure = LocalError{"it did not probe the file system"};
  if (!failure) return;
  Error error = blame(member, generation_, failure->category,
                      fmt::format("master {} local probe failed: {}", member.rank, failure->text));
  error.error_number = failure->error_number;
  error.lock_kind = failure->lock_kind;
  const auto later = std::find_if(errors_.begin(), errors_.end(),
                                  [&](const Error& known) { return known.rank > member.rank; });
  errors_.insert(later, std::move(error));
}

void RollCall::time_out(Seat seat, const std::string& why) {
  errors_.push_back(blame(seats_.at(seat), generation_, Category::kTimeout, why));
}

bool RollCall::cause_known(const std::vector<bool>& pending) const {
  if (errors_.empty()) return false;
  const auto unheard = std::find_if(by_rank_.begin(), by_rank_.end(),
                                    [&](const auto& entry) { return pending[entry.second]; });
  return unheard == by_rank_.end() || unheard->first > errors_.front().rank;
}

std::optional<Seat> RollCall::seat_of(Rank rank) const {
  const auto found = std::lower_bound(by_rank_.begin(), by_rank_.end(), std::pair<Rank, Seat>(rank, 0));
  if (found == by_rank_.end() || found->first != rank) return std::nullopt;
  return found->second;
}

std::vector<Member> RollCall::members() const {
  std::vector<Member> members;
  members.reserve(seats_.size());
  for (const auto& [rank, seat] : by_rank_) {
    members.push_back(seats_[seat]);
    members.back().representative &= errors_.empty();
  }
  return members;
}

bool RollCall::shares_a_client() const {
  std::set<std::pair<std::string, std::uint64_t>> clients;
  return std::any_of(seats_.begin(), seats_.end(), [&](const Member& member) {
    return member.representative && member.capability &&
           !clients.emplace(member.boot_id, member.capability->mount.device).second;
  });
}

}  // namespace mpid
