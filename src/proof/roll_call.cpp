#include "proof/roll_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "proof/evidence.hpp"

namespace mpid {
namespace {

std::optional<Error> change(const Member& member, const Observation& seen) {
  if (seen.name != member.host) {
    return local_error(
        fmt::format(R"(the processor name changed from "{}" to "{}")", member.host, seen.name));
  }
  if (seen.boot_id != member.boot_id) return local_error("the boot id changed");
  return std::nullopt;
}

}  // namespace

RollCall::RollCall(const Topology& topology) : masters_(topology.masters.size()) {
  MasterIndex hosts_seen = 0;
  MasterIndex next_extra = topology.hosts;
  for (const MasterRole& master : topology.masters) {
    const bool first_of_host = master.host == hosts_seen;
    const MasterIndex index = first_of_host ? hosts_seen++ : next_extra++;
    masters_.at(index) = {.rank = master.rank,
                          .host = master.host_name,
                          .representative = first_of_host,
                          .workers = static_cast<std::uint32_t>(master.workers.size())};
    by_rank_.emplace_back(master.rank, index);
  }
}

void RollCall::open(Generation generation) {
  generation_ = generation;
  errors_.clear();
  if (generation > 0) return;
  for (Member& member : masters_) member.capability.reset();
}

void RollCall::record(MasterIndex index, const Observation& seen) {
  Member& member = masters_.at(index);
  if (generation_ == 0) {
    member.boot_id = seen.boot_id;
    member.capability = seen.capability;
  }
  std::optional<Error> failure = seen.error ? seen.error : change(member, seen);
  if (!failure && !seen.capability) failure = local_error("it did not probe the file system");
  if (!failure) return;
  Error error = blame(member, generation_, failure->category,
                      fmt::format("master {} local probe failed: {}", member.rank, failure->detail));
  error.error_number = failure->error_number;
  error.lock_kind = failure->lock_kind;
  const auto later = std::find_if(errors_.begin(), errors_.end(),
                                  [&](const Error& known) { return known.rank > member.rank; });
  errors_.insert(later, std::move(error));
}

bool RollCall::cause_known(const PhaseBarrier& barrier) const {
  if (errors_.empty()) return false;
  const auto unheard = std::find_if(by_rank_.begin(), by_rank_.end(),
                                    [&](const auto& entry) { return barrier.awaits(entry.second); });
  return unheard == by_rank_.end() || unheard->first > errors_.front().rank;
}

std::optional<MasterIndex> RollCall::index_of(Rank rank) const {
  const auto found =
      std::lower_bound(by_rank_.begin(), by_rank_.end(), std::pair<Rank, MasterIndex>(rank, 0));
  if (found == by_rank_.end() || found->first != rank) return std::nullopt;
  return found->second;
}

std::vector<Member> RollCall::members() const {
  std::vector<Member> members;
  members.reserve(masters_.size());
  for (const auto& [rank, index] : by_rank_) {
    members.push_back(masters_[index]);
    members.back().representative &= errors_.empty();
  }
  return members;
}

bool RollCall::shares_a_client() const {
  std::set<std::pair<std::string, std::uint64_t>> clients;
  return std::any_of(masters_.begin(), masters_.end(), [&](const Member& member) {
    return member.representative && member.capability &&
           !clients.emplace(member.boot_id, member.capability->mount.device).second;
  });
}

}  // namespace mpid
