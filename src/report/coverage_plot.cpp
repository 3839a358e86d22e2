#include "report/coverage_plot.hpp"

#include <fmt/format.h>

#include "report/wording.hpp"

namespace mpid {

std::vector<std::uint64_t> edges_over_time(const std::vector<CoveragePoint>& points, Seconds from,
                                           Seconds to) {
  constexpr int kSteps = 40;
  std::vector<std::uint64_t> edges;
  auto next = points.begin();
  for (int left = kSteps - 1; left >= 0; --left) {
    const Seconds end = to - (to - from) * left / kSteps;
    while (next != points.end() && next->time <= end) ++next;
    edges.push_back(next == points.begin() ? 0 : std::prev(next)->edges);
  }
  return edges;
}

std::string coverage_plot(const std::vector<std::uint64_t>& edges, Seconds span) {
  const auto first = std::ranges::find_if(edges, [](std::uint64_t count) { return count > 0; });
  if (first == edges.end()) return {};
  const std::uint64_t least = *std::min_element(first, edges.end());
  const std::uint64_t most = *std::max_element(first, edges.end());
  std::vector<double> heights;
  heights.reserve(edges.size());
  for (const std::uint64_t count : edges)
    heights.push_back(count == 0 ? 0.0 : static_cast<double>(count - least + 1));
  return fmt::format("{}  from {} to {} in {}", sparkline(heights, static_cast<double>(most - least + 1)),
                     *first, counted(edges.back(), "edge"), duration_text(span));
}

std::string coverage_text(std::uint64_t edges, std::optional<Seconds> since_last_find) {
  if (!since_last_find) return counted(edges, "edge");
  return fmt::format("{}, last find {} ago", counted(edges, "edge"),
                     duration_text(std::max(*since_last_find, Seconds{0})));
}

}  // namespace mpid
