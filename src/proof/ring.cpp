#include "proof/ring.hpp"

#include <algorithm>

namespace mpid {

std::uint64_t Ring::contenders_per_round() const {
  return std::min<std::uint64_t>(masters - 1, max_contenders);
}

std::vector<MasterIndex> Ring::contenders(MasterIndex holder, Generation generation) const {
  std::vector<MasterIndex> chosen{next(holder)};
  // The others are picked by their distance from the holder, so that all masters get about the same load.
  const std::uint64_t distance_of_next = (next(holder) + masters - holder) % masters;
  const std::uint64_t wanted = contenders_per_round() - 1;
  const std::uint64_t candidates = masters - 2;
  for (std::uint64_t i = 0; i < wanted; ++i) {
    std::uint64_t distance = 1 + (generation % candidates * wanted + i) % candidates;
    if (distance >= distance_of_next) ++distance;
    chosen.push_back(static_cast<MasterIndex>((holder + distance) % masters));
  }
  return chosen;
}

LockCounts Ring::full_counts(LockKind kind) const {
  return {.kind = kind,
          .passed = true,
          .rounds = hosts,
          .contention_checks = hosts * contenders_per_round(),
          .release_checks = hosts,
          .identity_checks = masters};
}

}  // namespace mpid
