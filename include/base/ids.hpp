// The numbers by which the ranks of a job name each other and their proofs.
#pragma once

#include <cstdint>

namespace mpid {

using Rank = std::int32_t;
inline constexpr Rank kRoot = 0;

/// Counts proofs. Start-up is generation 0.
using Generation = std::uint64_t;

}  // namespace mpid
