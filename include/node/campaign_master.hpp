// A master's part in a campaign: it feeds the core its events, and carries out the core's actions.
#pragma once

#include "campaign/master.hpp"
#include "node/campaign_disk.hpp"
#include "node/workload.hpp"

namespace mpid {

class CampaignMaster final : public Workload {
 public:
  CampaignMaster(const Settings& settings, const Placement& placement, WorkloadHost& host, Inbox& inbox);

  void start(Instant now) override { handle(campaign::Tick{}, now); }
  void receive(Rank from, std::string_view payload, Instant now) override;
  Instant tick(Instant now) override;
  void heartbeat(Instant now, HeartbeatDone done) override;
  [[nodiscard]] bool vote_open() const override { return core_.vote_open(); }
  void stop(bool failed, Instant now) override;
  [[nodiscard]] bool stopped() const override { return core_.stopped(); }
  [[nodiscard]] std::optional<WorkCounts> counts() const override { return core_.counts(); }

 private:
  void handle(campaign::Event event, Instant now);
  void take(CampaignDisk::Answer answer, Instant now);
  void fail(Error error, Instant now);
  void answer_heartbeats();

  WorkloadHost& host_;
  campaign::Master core_;
  std::vector<HeartbeatDone> awaiting_heartbeat_;
  std::optional<Error> error_;
  bool failed_ = false;
  CampaignDisk disk_;
};

}  // namespace mpid
