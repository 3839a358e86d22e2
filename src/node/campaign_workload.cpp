#include "node/campaign_workload.hpp"

#include "node/campaign_master.hpp"
#include "node/campaign_worker.hpp"

namespace mpid {

std::unique_ptr<Workload> make_campaign(const Settings& settings, const Placement& placement,
                                        WorkloadHost& host, Inbox& inbox) {
  if (placement.is_master()) return std::make_unique<CampaignMaster>(settings, placement, host, inbox);
  return std::make_unique<CampaignWorker>(settings.campaign, placement.master, host, inbox);
}

}  // namespace mpid
