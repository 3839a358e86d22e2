#include "node/campaign_master.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/overloaded.hpp"
#include "base/wire.hpp"

namespace mpid {
namespace {

campaign::Plan campaign_plan(const Settings& settings, const Placement& placement) {
  campaign::Plan plan{.self = placement.rank,
                      .lease_ttl = settings.campaign.lease_ttl,
                      .max_idle = settings.campaign.max_idle,
                      .shutdown_grace = settings.shutdown_grace,
                      .max_runs = settings.campaign.max_runs,
                      .max_corpus = settings.campaign.max_corpus};
  for (const MasterRole& master : placement.masters) {
    plan.ownership.add(master.rank, master.workers.size());
    if (master.rank == placement.rank) plan.workers = master.workers;
  }
  return plan;
}

}  // namespace

CampaignMaster::CampaignMaster(const Settings& settings, const Placement& placement, WorkloadHost& host,
                               Inbox& inbox)
    : host_(host),
      core_(campaign_plan(settings, placement)),
      disk_(settings, placement.rank, inbox,
            [this](CampaignDisk::Answer answer, Instant now) { take(std::move(answer), now); }) {}

void CampaignMaster::receive(Rank from, std::string_view payload, Instant now) {
  auto message = wire::decode<campaign::Message>(payload);
  if (!message) return fail({.detail = fmt::format("rank {} sent a message that cannot be read", from)}, now);
  handle(campaign::Received{from, std::move(*message)}, now);
}

Instant CampaignMaster::tick(Instant now) {
  if (now >= core_.next_turn()) handle(campaign::Tick{}, now);
  if (now >= disk_.deadline()) fail(disk_.hang(), now);
  return failed_ ? kNever : std::min(core_.next_turn(), disk_.deadline());
}

void CampaignMaster::heartbeat(Instant now, HeartbeatDone done) {
  awaiting_heartbeat_.push_back(std::move(done));
  handle(campaign::RenewLease{}, now);
}

void CampaignMaster::stop(bool failed, Instant now) {
  failed_ = failed_ || failed;
  handle(campaign::Stop{failed}, now);
}

void CampaignMaster::handle(campaign::Event event, Instant now) {
  for (campaign::Action& action : core_.handle(std::move(event), now)) {
    std::visit(Overloaded{
                   [&](campaign::Send& send) { host_.send(send.to, wire::encode(send.message)); },
                   [&](campaign::Finish& finish) { host_.finish(finish.reason); },
                   [&](LogLine& line) { host_.log(std::move(line)); },
                   [&](Error& error) {
                     const std::string call = disk_.journal_call();
                     if (error.category == Category::kLeaseLost && !call.empty())
                       error.detail += ", in " + call;
                     fail(std::move(error), now);
                   },
                   [&](auto& work) { disk_.perform(std::move(work), now); },
               },
               action);
  }
  answer_heartbeats();
}

void CampaignMaster::take(CampaignDisk::Answer answer, Instant now) {
  for (std::string& warning : answer.warnings) host_.log({LogLevel::kWarn, std::move(warning)});
  if (!answer.result) return fail(answer.result.error(), now);
  handle(std::move(*answer.result), now);
}

void CampaignMaster::fail(Error error, Instant now) {
  if (failed_) return;
  error_ = error;
  host_.fail(std::move(error));
  stop(true, now);
}

void CampaignMaster::answer_heartbeats() {
  if (core_.heartbeat_under_way()) return;
  for (const HeartbeatDone& done : std::exchange(awaiting_heartbeat_, {})) done(error_);
}

}  // namespace mpid
