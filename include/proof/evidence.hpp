// Turns what masters found into errors, root cause first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proof/duty.hpp"
#include "proof/records.hpp"
#include "proof/ring.hpp"

namespace mpid {

/// An error about one master in one generation.
Error blame(const Member& member, Generation generation, Category category, std::string detail);

/// A lock that was granted to `contender` while `holder` had it.
struct DoubleGrant {
  LockKind kind = LockKind::kFlock;
  Seat holder = 0;
  Seat contender = 0;
  /// Whether the same two then excluded each other on a new file. If so the mount works, and the old lock was
  /// dropped behind its holder's back.
  bool fresh_lock_excludes = false;
};

class Evidence {
 public:
  /// `seats` must outlive it.
  Evidence(const std::vector<Member>& seats, Generation generation)
      : seats_(seats), generation_(generation) {}

  /// `holder` is the seat that held the finding's file in this generation.
  void add(Seat seat, const Finding& finding, Seat holder);
  void add(Error error) { errors_.push_back(std::move(error)); }
  std::vector<DoubleGrant>& double_grants() { return double_grants_; }

  [[nodiscard]] bool empty() const { return errors_.empty() && double_grants_.empty(); }
  /// At most one for each rank and kind.
  [[nodiscard]] std::vector<Error> errors() const;

 private:
  [[nodiscard]] Error explain(const DoubleGrant& grant) const;

  const std::vector<Member>& seats_;
  Generation generation_;
  std::vector<Error> errors_;
  std::vector<DoubleGrant> double_grants_;
};

}  // namespace mpid
