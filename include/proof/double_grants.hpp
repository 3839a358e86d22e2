// Whose fault the double grants since the last pass are. A double grant shows that one of two mounts has
// local locks, but not which. A refusal by another witness does not settle that, since the job's locks may
// have healed in between. So each kind of lock that each witness's mount has granted twice goes through these
// steps, and the job passes only once all have reached the last:
//
//   standing ── a witness refuses ──▶ disputed ── granted twice again, beside a refusal ──▶ overruled
#pragma once

#include <map>
#include <set>

#include "proof/witness_disk.hpp"

namespace mpid {

/// What one witness has shown.
struct Testimony {
  WitnessCard card{};
  UserId user = 0;
  std::string folder{};
  std::vector<LockKind> granted_twice{};  ///< Empty if all its locks were refused, as they should be.
};

class DoubleGrants {
 public:
  enum class Step : std::uint8_t { kStanding, kDisputed, kOverruled };
  struct OfMount {
    Testimony testimony;  ///< Its first, with the kinds of all.
    std::map<LockKind, Step> steps{};

    [[nodiscard]] bool overruled() const;
  };

  /// `retried` is what `disputed_among` gave when these locks were granted, if that was beside a refusal.
  void note_answer(const Testimony& testimony, const std::set<LockKind>& retried);
  void note_refusal();

  /// The kinds which an answer about these grants would overrule.
  [[nodiscard]] std::set<LockKind> disputed_among(const Testimony& grants) const;
  [[nodiscard]] const std::map<WitnessCard, OfMount>& by_mount() const { return by_mount_; }

 private:
  std::map<WitnessCard, OfMount> by_mount_;  // Not by folder: a witness that starts over takes a new one.
};

}  // namespace mpid
