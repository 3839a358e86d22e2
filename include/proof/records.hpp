// What a job has to tell: the values behind its records.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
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
#include "proof/witness_client.hpp"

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

/// What is known about one claim.
struct Assessment {
  Claim claim{};
  Outcome outcome = Outcome::kUndecided;
  std::vector<Error> errors{};  ///< Why it fails or is undecided. At most one for each rank.
  Seconds elapsed{};
};

/// Written before the Qualification of each generation, if a guarantee is required.
struct GuaranteeResults {
  Generation generation = 0;
  std::vector<Assessment> assessments{};
  std::vector<Member> members{};  ///< Generation 0 only.
};

/// Written before the Qualification of each generation on one host, if witnesses are expected there.
struct WitnessResult {
  Generation generation = 0;
  Outcome outcome = Outcome::kUndecided;
  std::optional<Testimony> testimony{};
  std::vector<std::string> obstacles{};      ///< Why there is none, or whom it has overruled.
  std::optional<RenewalMetrics> renewals{};  ///< Its `successes` include the undecided ones.
  std::uint64_t undecided_renewals = 0;
};

/// An audit has finished one experiment.
struct AuditStep {
  std::uint32_t folder = 0;
  Assessment assessment{};
};

/// An audit has finished one folder.
struct FolderAudit {
  std::uint32_t folder = 0;
  std::vector<Member> members{};
  std::vector<Assessment> assessments{};  ///< One for each claim that there is.
  std::vector<std::string> faulty_hosts{};
  std::vector<Error> errors{};  ///< Why --locks, --require or --for does not hold, root cause first.
  bool scratch_left = false;
  Seconds elapsed{};
};

struct Qualification {
  Generation generation = 0;
  bool passed = false;
  bool cluster_lock_verified = false;
  bool synthetic_topology = false;
  Seconds elapsed{};
  Seconds start_delay{};
  std::optional<Digest> transcript{};
  std::optional<bool> data_coherent{};  ///< None if no lock was handed over, or too slowly to beat a cache.
  std::vector<LockCounts> locks{};
  std::vector<Error> errors{};    ///< Root cause first; at most one for each rank and kind.
  std::vector<Member> members{};  ///< Generation 0 only.
  std::optional<Survey> survey{};
  std::vector<Assessment> assessments{};
};

struct Progress {
  Seconds uptime{};
  Generation generation = 0;  ///< The last one that passed.
  bool cluster_lock_verified = false;
  std::optional<WorkCounts> work{};
};

/// What a campaign has met beyond the counts of its verdict.
struct CampaignSummary {
  WorkCounts work{};
  std::set<std::string> retired_hosts{};

  [[nodiscard]] bool has_news() const {
    return work.engine_crashes + work.slow_solves + work.not_repeated + work.cramped_runs +
               work.retired_workers >
           0;
  }
};

/// Goes before each progress record, and the verdict, of a campaign with a coverage target or with AFL++.
struct GuidanceProgress {
  Seconds uptime{};
  WorkCounts work{};

  [[nodiscard]] bool has_news() const { return work.coverage || work.exported; }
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
  std::vector<Error> errors{};      ///< Root cause first.
  bool closing_unfinished = false;  ///< The closing proof ran out of time, so the job's end is unproved.

  /// For a failure of the root after the verdict was made, such as that of writing it.
  void add_late_failure(Error error) {
    error.stage = Stage::kShutdown;
    error.rank = kRoot;
    errors.push_back(std::move(error));
    exit_code = mpid::exit_code(errors.front());
    stop_reason = StopReason::kFailure;
    cluster_lock_verified = false;
  }
};

/// What the root tells the guard that has launched it. Each one repeats the last, and adds to it.
struct GuardNews {
  bool listening = false;    ///< Guard's orders reach the root.
  bool needs_guard = false;  ///< The job fails if guard's signs of life stop.
  bool ending = false;       ///< The job stops, and the wardens end the command.
  bool at_guards_order = false;
  bool command_running = false;  ///< The root had heard of its start before that.

  bool ended = false;                          ///< The rest is known, and the verdict follows.
  bool closed = false;                         ///< The closing proof has passed.
  bool signalled = false;                      ///< A warden found processes of the command to end.
  std::vector<std::string> surviving_hosts{};  ///< On these some have outlived KILL.
  std::vector<std::string> silent_hosts{};     ///< These have not answered,
  Seconds lease_left{};                        ///< and their wardens need this much longer at most.

  auto fields() {
    return std::tie(listening, needs_guard, ending, at_guards_order, command_running, ended, closed,
                    signalled, surviving_hosts, silent_hosts, lease_left);
  }
};

using Record = std::variant<RenewalMetrics, Qualification, Progress, Verdict, GuaranteeResults, AuditStep,
                            FolderAudit, GuardNews, CampaignSummary, GuidanceProgress, WitnessResult>;

}  // namespace mpid
