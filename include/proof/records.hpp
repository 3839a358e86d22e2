// What a job has to tell: the values behind its four records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/digest.hpp"
#include "base/ending.hpp"
#include "base/time.hpp"
#include "base/work_counts.hpp"
#include "proof/capability.hpp"
#include "proof/renewal_schedule.hpp"

namespace mpid {

/// A master as the proof saw it.
struct Member {
  Rank rank = kRoot;
  std::string host{};
  std::string boot_id{};
  bool representative = false;  ///< The lowest master of its host, unless an observation failed.
  std::uint32_t workers = 0;
  std::optional<Capability> capability{};  ///< None if its probe failed, hung or was turned off.

  bool operator==(const Member&) const = default;
  auto fields() { return std::tie(rank, host, boot_id, representative, workers, capability); }
};

/// The checks that one kind of lock really came through.
struct LockCounts {
  LockKind kind = LockKind::kFlock;
  bool passed = false;  ///< False also where no litmus ran, as on one host.
  std::uint64_t rounds = 0;
  std::uint64_t contention_checks = 0;
  std::uint64_t release_checks = 0;
  std::uint64_t identity_checks = 0;

  bool operator==(const LockCounts&) const = default;
  auto fields() { return std::tie(kind, passed, rounds, contention_checks, release_checks, identity_checks); }
};

/// Whether another host got a lock after its holder was killed.
struct KilledHolder {
  LockKind kind = LockKind::kFlock;
  bool freed = false;
};

/// What `check` finds beyond the kinds that decide. It never changes the exit code.
struct Survey {
  std::vector<LockCounts> locks{};
  std::vector<Error> errors{};
  std::vector<KilledHolder> killed_holders{};  ///< For each kind that excludes, deciding or not.
};

struct Qualification {
  Generation generation = 0;
  bool passed = false;
  bool cluster_lock_verified = false;
  bool synthetic_topology = false;
  Seconds elapsed{};
  Seconds start_delay{};
  std::optional<Digest> transcript{};
  std::optional<bool> data_coherent{};  ///< None if no lock was handed over.
  std::vector<LockCounts> locks{};
  std::vector<Error> errors{};    ///< Root cause first; at most one for each rank and kind.
  std::vector<Member> members{};  ///< Generation 0 only.
  std::optional<Survey> survey{};
};

struct Progress {
  Seconds uptime{};
  Generation generation = 0;  ///< The last one that passed.
  bool cluster_lock_verified = false;
  std::optional<WorkCounts> work{};
};

struct MasterSummary {
  Rank rank = kRoot;
  std::string host{};
  std::optional<RenewalMetrics> metrics{};
  std::optional<Error> error{};  ///< The cause as this master knows it.
};

struct Verdict {
  int exit_code = kExitOk;
  StopReason stop_reason = StopReason::kDone;
  bool cluster_lock_verified = false;
  bool synthetic_topology = false;
  std::uint32_t hosts = 0;
  std::uint32_t workers = 0;
  std::uint32_t workers_acked = 0;
  std::uint64_t dropped_messages = 0;  ///< Old, skipped, forged or malformed ones, over all masters.
  std::vector<MasterSummary> masters{};
  std::optional<WorkCounts> work{};
  std::vector<Error> errors{};  ///< Root cause first.
};

using Record = std::variant<RenewalMetrics, Qualification, Progress, Verdict>;

}  // namespace mpid
