// Coverage over time, as records keep it and `status` draws it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace mpid {

struct CoveragePoint {
  Seconds time{};
  std::uint64_t edges = 0;
};

/// The edges at the ends of 40 equal steps from `from` to `to`. `points` is in the order of time.
std::vector<std::uint64_t> edges_over_time(const std::vector<CoveragePoint>& points, Seconds from,
                                           Seconds to);

/// "▁▃▅▆▇██  from 25 to 549 edges in 12 min 5 s". Its base is the first count, so that slow growth shows.
std::string coverage_plot(const std::vector<std::uint64_t>& edges, Seconds span);

/// "549 edges, last find 12.0 s ago"
std::string coverage_text(std::uint64_t edges, std::optional<Seconds> since_last_find);

}  // namespace mpid
