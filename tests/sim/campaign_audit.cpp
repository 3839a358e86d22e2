#include "sim/campaign_audit.hpp"

#include <algorithm>

namespace mpid::sim {
namespace {

/// An Assign is in flight until its answer has arrived, and so is an Offer.
int opens_work(const campaign::Message& message) {
  return std::holds_alternative<campaign::Assign>(message) || std::holds_alternative<campaign::Offer>(message)
             ? 1
             : 0;
}

int closes_work(const campaign::Message& message) {
  return std::holds_alternative<campaign::RunReport>(message) ||
                 std::holds_alternative<campaign::Returned>(message) ||
                 std::holds_alternative<campaign::Stored>(message)
             ? 1
             : 0;
}

int store_work(const campaign::StoreRequest& request) {
  return std::holds_alternative<campaign::Publish>(request) ||
                 std::holds_alternative<campaign::Load>(request) ||
                 std::holds_alternative<campaign::Append>(request)
             ? 1
             : 0;
}

}  // namespace

bool CampaignAudit::durable(campaign::Bucket bucket, const Digest& hash) const {
  return world_.folder.buckets[bucket].contains(hash);
}

void CampaignAudit::require_right_to_work(Rank master, std::string_view what) {
  history_.ranks.at(master).last_work_at = world_.now();
  if (masters_[master].forbidden)
    world_.require(false, std::string(what) + " only while the proof holds and no higher fence is seen");
  if (world_.now() > masters_[master].lease_ends)
    world_.require(false, std::string(what) + " only under a lease");
}

void CampaignAudit::hears_of_stop(Rank rank, const Stop& stop) {
  masters_[rank].stopping = true;
  masters_[rank].forbidden |= stop.cause.has_value();
}

void CampaignAudit::sent(Rank from, Rank to, const Message& any) {
  if (const auto* stop = std::get_if<Stop>(&any); stop != nullptr && from == kRoot) {
    hears_of_stop(from, *stop);
    if (!at_rest_when_stopped_)
      at_rest_when_stopped_ = work_in_flight_ == 0 && std::ranges::includes(world_.folder.done(), known_);
  }
  const auto* message = std::get_if<campaign::Message>(&any);
  if (message == nullptr) return;
  work_in_flight_ += opens_work(*message);
  if (const auto* assign = std::get_if<campaign::Assign>(message)) {
    const Digest& hash = assign->input.hash;
    require_right_to_work(from, "an input is handed out");
    world_.require(!masters_[from].stopping, "nothing is handed out after a stop");
    world_.require(owners_.try_emplace(hash.prefix(), from).first->second == from,
                   "only its owner hands an input out");
    world_.require(!done_before_.contains(hash) && assigned_.insert(hash).second, "an input runs once");
  } else if (const auto* returned = std::get_if<campaign::Returned>(message)) {
    assigned_.erase(returned->input);
  } else if (const auto* offer = std::get_if<campaign::Offer>(message)) {
    offers_[{from, to, offer->ticket}] = offer->inputs;
    for (const campaign::Input& input : offer->inputs) {
      world_.require(owners_.try_emplace(input.hash.prefix(), to).first->second == to,
                     "an input has one owner");
    }
  } else if (const auto* stored = std::get_if<campaign::Stored>(message)) {
    for (const campaign::Input& input : offers_.at({to, from, stored->ticket})) {
      world_.require(durable(campaign::Bucket::kCorpus, input.hash), "what is acknowledged is durable");
    }
  }
}

void CampaignAudit::arrived(Rank to, const Message& any) {
  if (const auto* stop = std::get_if<Stop>(&any)) hears_of_stop(to, *stop);
  if (const auto* message = std::get_if<campaign::Message>(&any)) work_in_flight_ -= closes_work(*message);
}

void CampaignAudit::requested(Rank master, const campaign::StoreRequest& request) {
  RankHistory& rank = history_.ranks.at(master);
  rank.first_work_at = rank.first_work_at.value_or(world_.now());
  rank.heartbeats += std::holds_alternative<campaign::Heartbeat>(request) ? 1 : 0;
  work_in_flight_ += store_work(request);
  if (const auto* batch = std::get_if<campaign::Publish>(&request)) {
    require_right_to_work(master, "an input is published");
    for (const campaign::Input& input : batch->inputs) {
      world_.require(sha256(input.content) == input.hash, "a file has the content that its name says");
      world_.require(input.content.find_first_not_of("0123456789") == std::string::npos,
                     "only whole outputs are kept");
      world_.require(batch->bucket != campaign::Bucket::kCorpus || known_.insert(input.hash).second,
                     "a duplicate never reaches the disk");
    }
  } else if (const auto* load = std::get_if<campaign::Load>(&request)) {
    for (const Digest& hash : load->hashes)
      world_.require(durable(campaign::Bucket::kCorpus, hash), "only a durable input is read");
  } else if (const auto* append = std::get_if<campaign::Append>(&request)) {
    require_right_to_work(master, "a run is committed");
    for (const campaign::DoneRecord& record : append->records) check_commit(record);
  }
}

void CampaignAudit::check_commit(const campaign::DoneRecord& record) {
  const Target::Node& node = world_.target.nodes.at(world_.folder.nodes.at(record.input));
  world_.require(record.end == node.end, "a run is judged as what it was");
  world_.require(durable(campaign::bucket_for(record.end), record.input),
                 "a finding is kept before its run is committed");
  for (const int output : node.outputs) {
    world_.require(durable(campaign::Bucket::kCorpus, Target::input(output).hash),
                   "an input is done only once its outputs are durable");
  }
}

void CampaignAudit::answered(Rank master, const campaign::StoreRequest& request, Seconds asked_at,
                             const std::vector<campaign::Event>& answers) {
  work_in_flight_ -= store_work(request);
  if (const auto* recovered = std::get_if<campaign::Recovered>(&answers.back())) {
    fence_ = recovered->fence;
    check_recovery(answers);
  }
  masters_[master].forbidden |= std::holds_alternative<Error>(answers.back());
  const auto* seen = std::get_if<campaign::FenceSeen>(&answers.back());
  if (seen == nullptr) return;
  masters_[master].forbidden |= seen->highest > fence_;
  if (seen->highest > fence_ || history_.ranks.at(master).heartbeats == 0) return;
  masters_[master].lease_ends = asked_at + scenario_.settings.campaign.lease_ttl;
  if (!history_.ranks.at(master).lease_granted_at) history_.ranks.at(master).lease_granted_at = world_.now();
}

void CampaignAudit::check_recovery(const std::vector<campaign::Event>& answers) {
  for (const campaign::Event& answer : answers) {
    const auto* part = std::get_if<campaign::Inventory>(&answer);
    if (part == nullptr) continue;
    done_before_.insert(part->done.begin(), part->done.end());
    known_.insert(part->done.begin(), part->done.end());
    known_.insert(part->queued.begin(), part->queued.end());
  }
  for (const Digest& done : done_before_) {
    for (const int output : world_.target.nodes.at(world_.folder.nodes.at(done)).outputs) {
      world_.require(known_.contains(Target::input(output).hash),
                     "a resume finds the outputs of every input that it takes for done");
    }
  }
}

void CampaignAudit::judged(const Verdict& verdict) {
  if (verdict.stop_reason != StopReason::kIdle) return;
  world_.require(at_rest_when_stopped_ == true,
                 "a campaign is idle only with every input done and nothing in flight");
}

}  // namespace mpid::sim
