// Coverage as AFL++ counts it. Each edge has a byte, with one bit for each range of how often a run takes it:
// 1, 2, 3, 4-7, 8-15, 16-31, 32-127, and more. Such a bit is a feature.
#pragma once

#include "campaign/bit_set.hpp"

namespace mpid::campaign {

/// `counts` is the map that a program has filled.
Bits features_of(std::string_view counts);

/// The edges among `features` of which `known` has no feature at all, by their numbers in the map.
std::vector<std::uint32_t> new_edges(const Bits& features, const BitSet& known);

}  // namespace mpid::campaign
