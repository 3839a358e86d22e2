#include "campaign/coverage.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace mpid::campaign {
namespace {

constexpr std::uint32_t kEdgesPerWord = sizeof(BitWord::bits);
using Edges = std::array<std::uint8_t, kEdgesPerWord>;

std::uint8_t feature_of(std::uint8_t count) {
  constexpr auto kRangeStarts = std::to_array<std::uint8_t>({1, 2, 3, 4, 8, 16, 32, 128});
  const auto ranges_begun = std::ranges::upper_bound(kRangeStarts, count) - kRangeStarts.begin();
  return static_cast<std::uint8_t>((1U << ranges_begun) >> 1U);
}

}  // namespace

Bits features_of(std::string_view counts) {
  Bits features = bits_of(counts);
  for (BitWord& word : features) {
    auto edges = std::bit_cast<Edges>(word.bits);
    std::ranges::transform(edges, edges.begin(), feature_of);
    word.bits = std::bit_cast<std::uint64_t>(edges);
  }
  return features;
}

std::vector<std::uint32_t> new_edges(const Bits& features, const BitSet& known) {
  std::vector<std::uint32_t> found;
  for (const auto& [index, bits] : features) {
    const auto taken = std::bit_cast<Edges>(bits);
    const auto before = std::bit_cast<Edges>(known.word(index));
    for (std::uint32_t edge = 0; edge < kEdgesPerWord; ++edge) {
      if (taken[edge] != 0 && before[edge] == 0) found.push_back(index * kEdgesPerWord + edge);
    }
  }
  return found;
}

}  // namespace mpid::campaign
