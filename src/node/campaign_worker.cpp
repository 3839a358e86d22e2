#include "node/campaign_worker.hpp"

#include "base/wire.hpp"

namespace mpid {

CampaignWorker::CampaignWorker(CampaignSettings settings, Rank master, WorkloadHost& host, Inbox& inbox)
    : settings_(std::move(settings)), master_(master), host_(host), inbox_(inbox) {}

void CampaignWorker::start(Instant /*now*/) {
  lane_.submit([this] {
    auto runner = CampaignRunner::start(settings_, stopping_);
    if (runner) {
      runner_ = std::move(*runner);
      return;
    }
    Error error = runner.error();
    error.stage = Stage::kStartup;
    give_up(std::move(error));
  });
}

void CampaignWorker::receive(Rank /*from*/, std::string_view payload, Instant /*now*/) {
  auto message = wire::decode<campaign::Message>(payload);
  auto* assign = message ? std::get_if<campaign::Assign>(&*message) : nullptr;
  if (assign == nullptr) return host_.fail({.detail = "a worker got a message that it cannot read"});
  lane_.submit([this, input = std::move(assign->input)]() mutable { run(std::move(input)); });
}

void CampaignWorker::run(campaign::Input input) {
  const Digest hash = input.hash;
  const auto answer = runner_ ? runner_->run(std::move(input)) : campaign::Message{campaign::Returned{hash}};
  if (!answer) return give_up(answer.error());
  inbox_.post(
      [this, payload = wire::encode(*answer)](Instant) mutable { host_.send(master_, std::move(payload)); });
}

void CampaignWorker::give_up(Error error) {
  runner_.reset();
  inbox_.post([this, error = std::move(error)](Instant) { host_.fail(error); });
}

void CampaignWorker::stop(bool /*failed*/, Instant /*now*/) {
  if (stopping_.exchange(true)) return;
  lane_.submit([this] {
    runner_.reset();
    inbox_.post([this](Instant) { stopped_ = true; });
  });
}

}  // namespace mpid
