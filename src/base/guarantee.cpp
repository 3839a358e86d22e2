#include "base/guarantee.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mpid {

static_assert(kGuarantees.size() == static_cast<std::size_t>(last_of(Guarantee{})) + 1 &&
                  std::ranges::is_sorted(kGuarantees, {}, &GuaranteeEntry::guarantee),
              "kGuarantees is in the order of Guarantee");

std::string describe(const Claim& claim) {
  if (!claim.kind) return std::string(name(claim.guarantee));
  if (claim.guarantee == Guarantee::kExclusion) return fmt::format("{} locks", name(*claim.kind));
  return fmt::format("{} ({})", name(claim.guarantee), name(*claim.kind));
}

std::vector<Claim> claims_of(Guarantee guarantee, const std::vector<LockKind>& kinds) {
  const LockUse use = entry_of(guarantee).locks;
  if (use == LockUse::kNone) return {{guarantee}};
  std::vector<Claim> claims;
  for (const LockKind kind : kinds) {
    if (use == LockUse::kAnyKind || kind != LockKind::kFlock) claims.push_back({guarantee, kind});
  }
  if (claims.empty()) claims.push_back({guarantee, LockKind::kPosix});
  return claims;
}

}  // namespace mpid
