// The terms of a job's proof, which all masters share, and the digests that bind their messages to them.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "proof/records.hpp"
#include "proof/renewal_schedule.hpp"
#include "proof/ring.hpp"

namespace mpid {

struct Charter {
  RenewalPolicy policy{};
  std::string start_id{};  ///< Sets this job apart from others with the same epoch.
  Seconds timeout{};       ///< For a whole generation.
  Ring ring{};
  std::vector<LockKind> kinds{};
  bool require_cross_host = false;
  bool require_fresh_data = false;
  bool rehearsal = false;
  bool survey = false;  ///< Also try the other kinds, and a killed holder.

  [[nodiscard]] bool renews() const { return ring.hosts > 1 && policy.interval > Seconds{0}; }

  /// Marks every message of a generation. It tells a stray message from a real one; it is no secret.
  [[nodiscard]] Digest token(Generation generation) const;
  [[nodiscard]] Digest transcript(Generation generation, const Digest& members,
                                  const std::vector<LockCounts>& locks) const;

  auto fields() {
    return std::tie(policy, start_id, timeout, ring, kinds, require_cross_host, require_fresh_data, rehearsal,
                    survey);
  }
};

}  // namespace mpid
