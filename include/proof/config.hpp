// The settings of a job's proof, which all masters share, and the digests that bind their messages to them.
#pragma once

#include "proof/applications.hpp"
#include "proof/records.hpp"
#include "proof/ring.hpp"
#include "proof/task.hpp"

namespace mpid {

struct ProofConfig {
  RenewalPolicy policy{};
  std::string start_id{};  ///< Sets this job apart from others with the same epoch.
  Seconds timeout{};       ///< For a whole generation.
  Ring ring{};
  std::vector<LockKind> kinds{};
  bool require_cross_host = false;
  std::vector<Claim> required{};  ///< Beyond the locks, from --require and --for. Sorted.
  std::vector<Application> applications{};
  Seconds guarantee_timeout{};        ///< For each trial, except in a renewal.
  std::uint32_t audited_folders = 0;  ///< `audit` has a generation for each of its folders, and no renewal.
  bool rehearsal = false;
  bool survey = false;                      ///< Also try the other kinds of lock, and a killed holder.
  std::vector<UserId> trusted_witnesses{};  ///< Empty unless the job is to look for witnesses.

  [[nodiscard]] bool audits() const { return audited_folders > 0; }
  [[nodiscard]] bool seeks_witnesses() const { return !trusted_witnesses.empty(); }
  /// Whether the litmus is renewed.
  [[nodiscard]] bool renews() const { return ring.hosts > 1 && policy.interval > Seconds{0}; }

  /// Marks every message of a generation. It tells a stray message from a real one; it is no secret.
  [[nodiscard]] Digest token(Generation generation) const;
  /// A master's statement of who took part, and of the calls that it has made in the generation so far.
  [[nodiscard]] Digest signature(Generation generation, const Digest& members, const CallTally& calls) const;
  /// Sums up a generation on which all masters agree.
  [[nodiscard]] Digest transcript(Generation generation, const Digest& members,
                                  const std::vector<LockCounts>& locks) const;

  auto fields() {
    return std::tie(policy, start_id, timeout, ring, kinds, require_cross_host, required, applications,
                    guarantee_timeout, audited_folders, rehearsal, survey, trusted_witnesses);
  }
};

}  // namespace mpid
