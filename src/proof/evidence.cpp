#include "proof/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace mpid {
namespace {

std::string called(const Member& member) { return fmt::format("{} (rank {})", member.host, member.rank); }

/// A host that lost the folder loses its locks too, and a remount that breaks exclusion also changes the
/// identity of files. So the lower a category stands here, the more of the others it explains.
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

Error blame(const Member& member, Generation generation, Category category, std::string detail) {
  return {.stage = generation == 0 ? Stage::kStartup : Stage::kRenewal,
          .category = category,
          .generation = generation,
          .rank = member.rank,
          .host = member.host,
          .detail = std::move(detail)};
}

void Evidence::add(Seat seat, const Finding& finding, Seat holder) {
  const LockFile& file = finding.task.file;
  const std::string who = called(seats_.at(seat));
  const std::string other = called(seats_.at(holder));
  const auto note = [&](Category category, std::string detail) {
    Error error = blame(seats_[seat], generation_, category, std::move(detail));
    if (finding.task.duty != Duty::kMakeScratch) error.lock_kind = file.kind;
    if (holder != seat) error.other_rank = seats_[holder].rank;
    error.error_number = finding.error_number;
    errors_.push_back(std::move(error));
  };
  switch (finding.surprise) {
    case Surprise::kGranted: return double_grants_.push_back({file.kind, holder, seat});
    case Surprise::kRefused:
      if (finding.task.duty == Duty::kReacquire) {
        return note(Category::kNotReleased,
                    fmt::format("{} released its {} lock, but {} was still refused at the deadline: {}",
                                other, name(file.kind), who, finding.call));
      }
      return note(Category::kUnsupported,
                  fmt::format("{} was refused a lock that nobody holds: {}", who, finding.call));
    case Surprise::kUnsupported:
      return note(Category::kUnsupported,
                  fmt::format("{} cannot take {} locks: {}", who, name(file.kind), finding.call));
    case Surprise::kMissing:
      return note(Category::kNotShared,
                  fmt::format("{} cannot find the job's scratch files: {}", who, finding.call));
    case Surprise::kReplaced:
      return note(Category::kLockLost,
                  fmt::format("on {}, {} no longer names the file that it holds open", who, file.name()));
    case Surprise::kStale:
      return note(Category::kStaleData,
                  fmt::format("{} got the {} lock, but not what {} had written under it", who,
                              name(file.kind), other));
    case Surprise::kFailed: return note(Category::kIoError, fmt::format("on {}: {}", who, finding.call));
  }
}

Error Evidence::explain(const DoubleGrant& grant) const {
  const Member& contender = seats_.at(grant.contender);
  const Member& holder = seats_.at(grant.holder);
  Error error = blame(contender, generation_, Category::kNotExcluded,
                      fmt::format("{} was granted the {} lock that {} holds", called(contender),
                                  name(grant.kind), called(holder)));
  error.lock_kind = grant.kind;
  error.other_rank = holder.rank;
  if (grant.holder == grant.contender) {
    error.other_rank.reset();
    error.detail = fmt::format("two processes on {} both got the {} lock", holder.host, name(grant.kind));
  }
  if (grant.fresh_lock_excludes) {
    error.category = Category::kLockLost;
    error.detail += "; new locks exclude, so the file system dropped a held one";
  }
  return error;
}

std::vector<Error> Evidence::errors() const {
  std::vector<Error> all;
  all.reserve(double_grants_.size() + errors_.size());
  // A rank keeps one error for each kind. A pair that the other side reports too says less about which mount
  // is the odd one, so it comes last.
  std::set<std::tuple<LockKind, Seat, Seat>> pairs;
  for (const DoubleGrant& grant : double_grants_) pairs.emplace(grant.kind, grant.holder, grant.contender);
  for (const bool mirrored : {false, true}) {
    for (const DoubleGrant& grant : double_grants_) {
      if (pairs.contains({grant.kind, grant.contender, grant.holder}) == mirrored)
        all.push_back(explain(grant));
    }
  }
  all.insert(all.end(), errors_.begin(), errors_.end());
  std::stable_sort(all.begin(), all.end(), [](const Error& a, const Error& b) {
    return std::tuple(depth(a.category), a.rank, a.lock_kind) <
           std::tuple(depth(b.category), b.rank, b.lock_kind);
  });
  std::vector<Error> kept;
  std::set<std::pair<std::optional<Rank>, std::optional<LockKind>>> seen;
  for (Error& error : all) {
    if (seen.emplace(error.rank, error.lock_kind).second) kept.push_back(std::move(error));
  }
  return kept;
}

}  // namespace mpid
