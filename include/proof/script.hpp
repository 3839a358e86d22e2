// The script of a trial, which is the experiment for one guarantee.
//
// A script is written for two hosts: the owner of a few new files, and its neighbour in the ring. All hosts
// play both parts at once, each with other files. So every host is tested, with the same calls at any size of
// job.
#pragma once

#include <map>

#include "base/guarantee.hpp"
#include "proof/capability.hpp"
#include "proof/task.hpp"

namespace mpid {

enum class Side : std::uint8_t { kOwner, kNeighbour };

struct Turn {
  int phase = 0;
  Side side = Side::kOwner;
  std::string_view file{};
  std::vector<Op> ops{};
  /// What it means if a lock or a value is not as expected. {0} is this side, {1} the other, and {2} the kind
  /// of lock.
  std::string_view fault{};
};

/// What one pair's ops of Expect::kValue and kValueOrErrno have returned, by side and file, in order.
using Readings = std::map<std::pair<Side, std::string_view>, std::vector<OpResult>>;

struct Judgement {
  /// Undecided without a `failure` if the two hosts did not really race. They then try again.
  Outcome outcome = Outcome::kHolds;
  std::string fault{};                ///< As in a Turn of the neighbour.
  std::optional<OpResult> failure{};  ///< A call that should not have failed.
};

/// The parts run in this order, and any may be empty. Afterwards all files are closed and removed.
struct Script {
  std::vector<Turn> preparation{};
  std::vector<Turn> turns{};
  bool beats_a_cache = true;  ///< Then `turns` count only if they take less than kLongestCacheTest.
  /// Renewals leave these two out. A rally is many more turns, for a fault that shows only now and then. It
  /// is repeated on a quick mount, and so must end with the files as it found them.
  std::vector<Turn> rally{};
  /// For files that have rested since the preparation. The time of the turns and the rally counts as rest.
  std::vector<Turn> after_a_pause{};
  /// Names a known fault of this mount that the trial may well miss, if it has one. The claim then never
  /// holds.
  std::string_view (*rare_fault_of)(const Mount& mount) = nullptr;
  /// Both sides repeat it at once. No host is in two races at a time, and renewals have none.
  std::vector<Turn> race{};
  Pacing pacing{};
  bool new_name_each_round = false;
  /// Reads the result. If that is wrong it is read again later, since a cache may only be hiding the right
  /// one.
  std::vector<Turn> inspection{};
  Judgement (*judge)(const Readings& readings) = nullptr;
};

Script fresh_data_script();
Script close_to_open_script();
Script locked_append_script();
Script atomic_append_script();
Script disjoint_writes_script();
Script shared_mmap_script();

Script byte_ranges_script();
Script shared_locks_script();

Script exclusive_create_script();
Script atomic_rename_script();

}  // namespace mpid
