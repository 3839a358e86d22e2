// What `status DIR` shows of a campaign: its counts, and its findings grouped by likely cause.
#pragma once

#include "campaign/finding.hpp"
#include "report/coverage_plot.hpp"

namespace mpid {

struct CampaignState {
  std::string directory{};  ///< Absolute.
  std::uint64_t starts = 0;
  WorkCounts counts{};
  std::vector<campaign::Finding> findings{};
  std::vector<CoveragePoint> coverage{};  ///< One for each find, in seconds since 1970.
};

std::string campaign_text(const CampaignState& state, Seconds now, bool colour);
std::string campaign_json(const CampaignState& state);

}  // namespace mpid
