#include "sim/campaign_audit.hpp"

#include <algorithm>

#include "base/wire.hpp"

namespace mpid::sim {
namespace {

/// An Assign is in flight until its answer has arrived, and so are an Offer and a HandOver.
int opens_work(const campaign::Message& message) {
  return std::holds_alternative<campaign::Assign>(message) ||
                 std::holds_alternative<campaign::Offer>(message) ||
                 std::holds_alternative<campaign::HandOver>(message)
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
                 std::holds_alternative<campaign::FileFindings>(request) ||
                 std::holds_alternative<campaign::Export>(request) ||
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

std::optional<campaign::Message> CampaignAudit::whole(Transfers& transfers, Rank from, Rank to,
                                                      const Message& any) {
  const auto* message = std::get_if<campaign::Message>(&any);
  if (message == nullptr) return std::nullopt;
  if (const auto* announce = std::get_if<campaign::Announce>(message))
    transfers[{from, to}] = {announce->bytes, ""};
  const auto* piece = std::get_if<campaign::Piece>(message);
  if (piece == nullptr) return *message;
  auto& [size, bytes] = transfers.at({from, to});
  return (bytes += piece->bytes).size() == size ? wire::decode<campaign::Message>(bytes) : std::nullopt;
}

void CampaignAudit::check_assign(Rank master, const campaign::Assign& assign) {
  const Digest& hash = assign.input.hash;
  const bool fresh = assigned_.insert(hash).second;
  world_.require(!done_before_.contains(hash), "an input that is done does not run");
  world_.require(assign.replay_only || !only_to_replay_.contains(hash),
                 "an input that is done is only replayed");
  if (!world_.target.healthy()) return;
  world_.require(fresh || guided_, "an input runs once");
  world_.require(owners_.try_emplace(hash.prefix(), master).first->second == master,
                 "only its owner hands an input out");
}

void CampaignAudit::sent(Rank from, Rank to, const Message& any) {
  if (const auto* stop = std::get_if<Stop>(&any); stop != nullptr && from == kRoot) {
    hears_of_stop(from, *stop);
    if (!at_rest_when_stopped_)
      at_rest_when_stopped_ = work_in_flight_ == 0 && std::ranges::includes(world_.folder.done(), known_);
  }
  const std::optional<campaign::Message> complete = whole(leaving_, from, to, any);
  if (!complete) return;
  const campaign::Message* message = &*complete;
  work_in_flight_ += opens_work(*message);
  if (const auto* assign = std::get_if<campaign::Assign>(message)) {
    // One that has waited for a transfer was handed out earlier.
    if (scenario_.settings.campaign.transfers.large_bytes != kTinyTransfers.large_bytes) {
      require_right_to_work(from, "an input is handed out");
      world_.require(!masters_[from].stopping, "nothing is handed out after a stop");
    }
    if (!assign->control) check_assign(from, *assign);
  } else if (const auto* part = std::get_if<campaign::HandOver>(message)) {
    offers_[{from, to, part->ticket}] = {};
    world_.require(!world_.target.healthy(), "a healthy host keeps its inputs");
  } else if (const auto* returned = std::get_if<campaign::Returned>(message)) {
    if (!returned->control) assigned_.erase(returned->input);
  } else if (const auto* report = std::get_if<campaign::RunReport>(message)) {
    const bool is_replay = report->replays.size() > report->outputs.size();
    if (guided_ && !report->control && !is_replay) uncommitted_[report->input].push_back(*report);
  } else if (const auto* offer = std::get_if<campaign::Offer>(message)) {
    offers_[{from, to, offer->ticket}] = offer->candidates;
    for (const auto& [input, appraisal] : offer->candidates) {
      world_.require(owners_.try_emplace(input.hash.prefix(), to).first->second == to,
                     "an input has one owner");
    }
  } else if (const auto* stored = std::get_if<campaign::Stored>(message)) {
    for (const auto& [input, appraisal] : offers_.at({to, from, stored->ticket})) {
      world_.require(appraisal.expendable || durable(campaign::Bucket::kCorpus, input.hash),
                     "what is acknowledged is durable");
    }
  }
}

void CampaignAudit::arrived(Rank from, Rank to, const Message& any) {
  if (const auto* stop = std::get_if<Stop>(&any)) hears_of_stop(to, *stop);
  if (const auto message = whole(arriving_, from, to, any)) work_in_flight_ -= closes_work(*message);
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
                     "only outputs are kept");
      world_.require(known_.insert(input.hash).second, "a duplicate never reaches the disk");
    }
  } else if (const auto* load = std::get_if<campaign::Load>(&request)) {
    for (const Digest& hash : load->hashes)
      world_.require(durable(campaign::Bucket::kCorpus, hash), "only a durable input is read");
  } else if (const auto* filing = std::get_if<campaign::FileFindings>(&request)) {
    require_right_to_work(master, "a finding is filed");
    for (const campaign::Finding& finding : filing->findings) check_finding(finding);
    for (const campaign::Finding& finding : filing->of_replays) {
      world_.require(world_.target.nodes.at(world_.folder.nodes.at(finding.input)).replayed ==
                         Target::Replayed::kCrashes,
                     "no finding of a replay is false");
    }
  } else if (const auto* append = std::get_if<campaign::Append>(&request)) {
    require_right_to_work(master, "a run is committed");
    for (const campaign::DoneRecord& record : append->records)
      guided_ ? check_guided_commit(record, append->solver) : check_commit(record);
  }
}

void CampaignAudit::check_finding(const campaign::Finding& finding) {
  const auto& nodes = world_.target.nodes;
  const int node = world_.folder.nodes.at(finding.input);
  world_.require(nodes.at(node).finding == finding.symptom.kind, "no finding is false");
  // A start that is overtaken may publish an input after its successor has read the lineage.
  const std::vector<int>& sources =
      finding.parent ? nodes.at(world_.folder.nodes.at(*finding.parent)).outputs : world_.folder.seeds;
  const bool imported = !finding.parent && std::ranges::count(world_.folder.peers_queue, node) > 0;
  world_.require(
      std::ranges::count(sources, node) > 0 || imported || (!finding.parent && world_.folder.overtaken),
      "a finding names its parent, unless it is a seed");
}

void CampaignAudit::check_commit(const campaign::DoneRecord& record) {
  const Target::Node& node = world_.target.nodes.at(world_.folder.nodes.at(record.input));
  const campaign::RunEnd end =
      node.finding ? type_of(*node.finding).journalled_as : campaign::RunEnd::kExited;
  world_.require(record.end == end, "a run is judged as what it was");
  world_.require(!node.finding || std::ranges::count(world_.folder.findings[fence_], record.input,
                                                     &campaign::Finding::input) > 0,
                 "a finding has its record before its run is committed");
  world_.require(durable(campaign::bucket_for(record.end), record.input),
                 "a finding is kept before its run is committed");
  for (const int output : node.outputs) {
    world_.require(durable(campaign::Bucket::kCorpus, Target::input(output).hash),
                   "an input is done only once its outputs are durable");
  }
}

void CampaignAudit::check_guided_commit(const campaign::DoneRecord& record,
                                        const campaign::SolverRecord& solver) {
  if (!world_.target.healthy()) return;  // Some of the reports then do not count.
  std::deque<campaign::RunReport>& reports = uncommitted_.at(record.input);
  const campaign::RunReport report = std::move(reports.at(0));
  reports.pop_front();
  for (const campaign::Input& output : report.outputs)
    world_.require(world_.corpus_covers(std::stoi(output.content)),
                   "a run is committed only once all that its outputs cover is durable");
  world_.require(!report.capped || record.end == campaign::RunEnd::kSetAside ||
                     std::ranges::count(solver.retries, record.input, &campaign::Retry::input) > 0,
                 "a capped run is committed with its retry");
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
    for (const campaign::Queued& each : part->queued) {
      known_.insert(each.input);
      if (each.pass == campaign::kNoPass) only_to_replay_.insert(each.input);
    }
  }
  world_.folder.guided = world_.folder.guided || guided_;
  if (world_.folder.guided) return;  // Guidance drops outputs.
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
