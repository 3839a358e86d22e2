// The numbers that identify ranks and generations.
#pragma once

#include <cstdint>

namespace mpid {

using Rank = std::int32_t;
inline constexpr Rank kRoot = 0;

/// Counts proofs. Start-up is generation 0.
using Generation = std::uint64_t;

}  // namespace mpid
