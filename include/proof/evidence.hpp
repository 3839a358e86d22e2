// Turns what masters found into errors, root cause first.
#pragma once

#include "proof/ring.hpp"
#include "proof/task.hpp"

namespace mpid {

/// Such as "node3 (rank 2)".
std::string describe(const Member& member);

/// An error about one master in one generation.
Error blame(const Member& member, Generation generation, Category category, std::string detail);

/// A lock that was granted to `contender` while `holder` had it.
struct DoubleGrant {
  LockKind kind = LockKind::kFlock;
  MasterIndex holder = 0;
  MasterIndex contender = 0;
  /// Whether the same two then excluded each other on a new file. If so the mount works, and the old lock was
  /// dropped without its holder being told.
  bool fresh_lock_excludes = false;
  /// How the holder failed to make a new file, if it has lost its mount and with that its lock.
  std::optional<OpResult> lost_mount{};
};

class Evidence {
 public:
  /// `masters` must outlive it.
  Evidence(const std::vector<Member>& masters, Generation generation)
      : masters_(masters), generation_(generation) {}

  /// `master` met an anomaly on `file`, which `holder` held in this generation.
  void add(MasterIndex master, const ScratchFile& file, const OpResult& result, MasterIndex holder);
  void add(Error error) { errors_.push_back(std::move(error)); }

  [[nodiscard]] bool empty() const { return errors_.empty() && double_grants.empty(); }
  /// At most one for each rank, kind of lock and guarantee.
  [[nodiscard]] std::vector<Error> errors() const;

  std::vector<DoubleGrant> double_grants;

 private:
  [[nodiscard]] Error explain(const DoubleGrant& grant) const;

  const std::vector<Member>& masters_;
  Generation generation_;
  std::vector<Error> errors_;
};

}  // namespace mpid
