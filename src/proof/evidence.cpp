#include "proof/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace mpid {
namespace {

/// A host that lost the folder loses its locks too, and a remount that breaks exclusion also changes the
/// identity of files. So a category with a lower number here explains those with higher ones.
int depth(Category category) {
  switch (category) {
    case Category::kNotShared: return 0;
    case Category::kNotExcluded: return 1;
    case Category::kLockLost: return 2;
    case Category::kUnsupported: return 3;
    case Category::kTimeout: return 5;
    default: return 4;
  }
}

}  // namespace

std::string describe(const Member& member) { return fmt::format("{} (rank {})", member.host, member.rank); }

Error blame(const Member& member, Generation generation, Category category, std::string detail) {
  return {.stage = generation == 0 ? Stage::kStartup : Stage::kRenewal,
          .category = category,
          .generation = generation,
          .rank = member.rank,
          .host = member.host,
          .detail = std::move(detail)};
}

void Evidence::add(MasterIndex master, const ScratchFile& file, const OpResult& result, MasterIndex holder) {
  const std::string who = describe(masters_.at(master));
  const std::string other = describe(masters_.at(holder));
  const auto note = [&](Category category, std::string detail) {
    Error error = blame(masters_[master], generation_, category, std::move(detail));
    if (file.purpose != Purpose::kFolder) error.lock_kind = file.kind;
    if (holder != master) error.other_rank = masters_[holder].rank;
    error.error_number = result.error_number;
    errors_.push_back(std::move(error));
  };
  switch (result.anomaly.value()) {
    case Anomaly::kGranted: return double_grants.push_back({file.kind, holder, master});
    case Anomaly::kRefused:
      return note(Category::kUnsupported,
                  fmt::format("{} was refused a lock that nobody holds: {}", who, result.failed_call));
    case Anomaly::kNotReleased:
      return note(Category::kNotReleased,
                  fmt::format("{} released its {} lock, but {} was still refused at the deadline: {}", other,
                              name(file.kind), who, result.failed_call));
    case Anomaly::kUnsupported:
      return note(Category::kUnsupported,
                  fmt::format("{} cannot take {} locks: {}", who, name(file.kind), result.failed_call));
    case Anomaly::kMissing:
      return note(Category::kNotShared,
                  fmt::format("{} cannot find the job's scratch files: {}", who, result.failed_call));
    case Anomaly::kChanged:
      return note(Category::kLockLost,
                  fmt::format("on {}, {} no longer names the file that it holds open", who, file.name()));
    case Anomaly::kFailed:
      // Ceph answers a client that it has evicted with ESHUTDOWN, and frees that client's locks.
      return note(
          result.error_number == ESHUTDOWN && generation_ > 0 ? Category::kLockLost : Category::kIoError,
          fmt::format("on {}: {}", who, result.failed_call));
  }
}

Error Evidence::explain(const DoubleGrant& grant) const {
  const Member& contender = masters_.at(grant.contender);
  const Member& holder = masters_.at(grant.holder);
  Error error = blame(contender, generation_, Category::kNotExcluded,
                      fmt::format("{} was granted the {} lock that {} holds", describe(contender),
                                  name(grant.kind), describe(holder)));
  error.lock_kind = grant.kind;
  error.other_rank = holder.rank;
  if (grant.holder == grant.contender) {
    error.other_rank.reset();
    error.detail = fmt::format("two processes on {} both got the {} lock", holder.host, name(grant.kind));
  }
  if (grant.fresh_lock_excludes) {
    error.category = Category::kLockLost;
    error.detail += "; new locks exclude, so the file system dropped a held one";
  } else if (grant.lost_mount) {
    error = blame(holder, generation_, Category::kLockLost,
                  fmt::format("{}; {} has lost its mount: {}", error.detail, holder.host,
                              grant.lost_mount->failed_call));
    error.lock_kind = grant.kind;
    error.error_number = grant.lost_mount->error_number;
  }
  return error;
}

std::vector<Error> Evidence::errors() const {
  std::vector<Error> all;
  all.reserve(double_grants.size() + errors_.size());
  // A rank keeps one error for each kind. A pair that the other side reports too says less about which mount
  // is the odd one, so it comes last.
  std::set<std::tuple<LockKind, MasterIndex, MasterIndex>> pairs;
  for (const DoubleGrant& grant : double_grants) pairs.emplace(grant.kind, grant.holder, grant.contender);
  for (const bool mirrored : {false, true}) {
    for (const DoubleGrant& grant : double_grants) {
      if (pairs.contains({grant.kind, grant.contender, grant.holder}) == mirrored)
        all.push_back(explain(grant));
    }
  }
  all.insert(all.end(), errors_.begin(), errors_.end());
  std::stable_sort(all.begin(), all.end(), [](const Error& a, const Error& b) {
    return std::tuple(depth(a.category), a.guarantee, a.rank, a.lock_kind) <
           std::tuple(depth(b.category), b.guarantee, b.rank, b.lock_kind);
  });
  std::vector<Error> kept;
  std::set<std::tuple<std::optional<Rank>, std::optional<LockKind>, std::optional<Guarantee>>> seen;
  for (Error& error : all) {
    if (seen.emplace(error.rank, error.lock_kind, error.guarantee).second) kept.push_back(std::move(error));
  }
  return kept;
}

}  // namespace mpid
