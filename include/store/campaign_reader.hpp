// Reads a campaign's folder for `status`. It takes no lock and changes nothing, so a job may be running.
#pragma once

#include "base/result.hpp"
#include "report/campaign_view.hpp"

namespace mpid {

/// The failure is a sentence for the user.
Result<CampaignState, std::string> read_campaign(const std::string& path);

}  // namespace mpid
