// A worker's part in a campaign: it passes what its master assigns to a runner, and the answers back.
#pragma once

#include <atomic>

#include "node/campaign_runner.hpp"
#include "node/inbox.hpp"
#include "node/lane.hpp"
#include "node/workload.hpp"

namespace mpid {

class CampaignWorker final : public Workload {
 public:
  CampaignWorker(CampaignSettings settings, Rank master, WorkloadHost& host, Inbox& inbox);

  void start(Instant now) override;
  void receive(Rank from, std::string_view payload, Instant now) override;
  Instant tick(Instant /*now*/) override { return kNever; }
  void heartbeat(Instant /*now*/, HeartbeatDone done) override { done(std::nullopt); }
  [[nodiscard]] bool vote_open() const override { return false; }
  void stop(bool failed, Instant now) override;
  [[nodiscard]] bool stopped() const override { return stopped_; }
  [[nodiscard]] std::optional<WorkCounts> counts() const override { return std::nullopt; }

 private:
  // On the lane.
  void run(campaign::Input input);
  void give_up(Error error);

  CampaignSettings settings_;
  Rank master_;
  WorkloadHost& host_;
  Inbox& inbox_;
  std::atomic<bool> stopping_ = false;
  bool stopped_ = false;
  std::unique_ptr<CampaignRunner> runner_;  ///< The lane's alone. None after a failure or a stop.
  Lane lane_;
};

}  // namespace mpid
