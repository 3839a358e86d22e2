// Campaigns with a coverage target and a queue for AFL++, which are killed, stopped, overtaken and resumed.
#include "unit/job/campaign_fixture.hpp"

namespace mpid::sim {
namespace {

using CoverageDefect = Target::CoverageDefect;
using Replayed = Target::Replayed;

void guide(Campaign& campaign) {
  campaign.world.target.instrument(campaign.world.dice);
  campaign.limits.coverage_target = "./coverage";
  campaign.limits.solve_cap = Seconds{0.1};
  campaign.limits.replay_timeout = Seconds{0.05};
  campaign.limits.smallest_reserve = campaign.world.dice.below(2);
}

void share_with_afl(Campaign& campaign) {
  campaign.limits.afl_sync = "/sync";
  for (int count = campaign.world.dice.between(0, 3); count > 0; --count)
    campaign.folder.peers_queue.push_back(campaign.any_node());
}

void check_exports(const Campaign& campaign) {
  const CampaignFolder& folder = campaign.folder;
  std::set<int> in_queues(folder.peers_queue.begin(), folder.peers_queue.end());
  std::set<int> exported;
  for (const auto& [id, node] : folder.our_queue) {
    REQUIRE(id < folder.our_queue.size());
    REQUIRE((exported.insert(node).second || folder.overtaken));
    in_queues.insert(node);
  }
  for (const auto& [hash, node] : folder.nodes) REQUIRE(in_queues.contains(node));
  for (const int node : folder.peers_queue) REQUIRE(folder.nodes.contains(Target::input(node).hash));
}

/// Which inputs a guided campaign keeps depends on their order. But no output of those adds coverage.
WorkCounts check_complete(Campaign& campaign, const Job& job) {
  const Verdict& verdict = campaign.finish(job);
  REQUIRE(verdict.stop_reason == StopReason::kIdle);
  CampaignFolder& folder = campaign.folder;
  const Target& target = campaign.world.target;
  REQUIRE((folder.done() == folder.buckets[Bucket::kCorpus]));
  REQUIRE(verdict.work.value().queued == 0);
  for (const int seed : folder.seeds) REQUIRE(folder.nodes.contains(Target::input(seed).hash));
  for (const auto& [hash, number] : folder.nodes) {
    const Target::Node& node = target.nodes.at(number);
    INFO("node " << number);
    for (const int output : node.outputs) REQUIRE(campaign.world.corpus_covers(output));
    if (node.finding) REQUIRE(folder.buckets[bucket_for(*node.finding)].contains(hash));
  }
  if (!campaign.limits.afl_sync.empty()) check_exports(campaign);
  return *verdict.work;
}

/// For a coverage target that has measured every input.
void check_counts(Campaign& campaign, const WorkCounts& counts) {
  std::set<Digest> crashes;
  std::set<int> edges;
  WorkCounts found;
  for (const auto& [hash, number] : campaign.folder.nodes) {
    const Target::Node& node = campaign.world.target.nodes.at(number);
    if (node.finding == FindingKind::kCrash || node.replayed == Replayed::kCrashes) crashes.insert(hash);
    if (node.finding) ++(found.*type_of(*node.finding).count);
    if (node.replayed == Replayed::kExits) edges.insert({node.edge, -1});
  }
  REQUIRE((campaign.folder.buckets[Bucket::kCrashes] == crashes));
  found.crashes = crashes.size();
  for (const campaign::FindingType& type : campaign::kFindingTypes)
    REQUIRE(counts.*type.count == found.*type.count);
  REQUIRE(counts.coverage.value().edges == edges.size());
}

void interrupt(Campaign& campaign, std::uint32_t hosts_with_workers = 0) {
  Dice& dice = campaign.world.dice;
  Job& job = campaign.start(hosts_with_workers);
  job.inject({.kind = dice.among({FaultKind::kKilled, FaultKind::kCancelled, FaultKind::kLocalLocks}),
              .at = campaign.sometime() + dice.up_to(Seconds{4}),
              .length = Seconds{0.4}});
  campaign.run_until([&] { return job.over(); });
  if (!job.history.killed)
    REQUIRE(std::ranges::count(job.history.verdicts.at(0).errors, Stage::kShutdown, &Error::stage) == 0);
}

TEST_CASE("a guided campaign covers all that it can reach, counts it, and then has nothing left to run",
          "[guided]") {
  std::uint64_t capped = 0;
  std::uint64_t left_out = 0;
  for_each_seed([&](Campaign& campaign) {
    guide(campaign);
    campaign.world.target.flaky_server = false;
    const WorkCounts first = check_complete(campaign, campaign.start());
    check_counts(campaign, first);
    const WorkCounts second = check_complete(campaign, campaign.start());
    check_counts(campaign, second);
    REQUIRE(second.runs == first.runs);
    capped += first.capped_runs;
    left_out += campaign.expected().size() - first.corpus;
  });
  CHECK(capped > 0);
  CHECK(left_out > 0);
}

TEST_CASE(
    "kills, stops and files that lose their ends cost no coverage, and leave no gap in the exported ids",
    "[guided]") {
  for_each_seed([](Campaign& campaign) {
    Dice& dice = campaign.world.dice;
    guide(campaign);
    share_with_afl(campaign);
    for (int starts = dice.between(1, 4); starts > 0; --starts) {
      interrupt(campaign);
      auto& journals = campaign.folder.journals;
      if (!journals.empty() && journals.back().first == campaign.folder.fence && dice.one_in(2))
        journals.pop_back();
      auto& queue = campaign.folder.our_queue;
      if (!queue.empty() && dice.one_in(2)) queue.erase(std::prev(queue.end()));
    }
    const bool flaky = campaign.world.target.flaky_server;
    const WorkCounts counts = check_complete(campaign, campaign.start());
    if (!flaky) check_counts(campaign, counts);
  });
}

TEST_CASE("a wider limit runs again what the narrower one has cut short in any pass", "[guided]") {
  for_each_seed([](Campaign& campaign) {
    guide(campaign);
    campaign.world.target.flaky_server = false;
    check_complete(campaign, campaign.start());
    for (Target::Node& node : campaign.world.target.nodes) {
      if (!node.finding) continue;
      node.finding.reset();
      node.outputs.push_back(campaign.any_node());
    }
    *campaign.limits.memory_limit *= 2;
    check_counts(campaign, check_complete(campaign, campaign.start()));
  });
}

TEST_CASE("a campaign without guidance exports its whole corpus, over kills", "[guided]") {
  for_each_seed([](Campaign& campaign) {
    campaign.limits.afl_sync = "/sync";
    interrupt(campaign);
    campaign.complete_and_check();
    check_exports(campaign);
  });
}

TEST_CASE("a guided job that is overtaken shares the queue for AFL++ with its successor", "[guided]") {
  for_each_seed([](Campaign& campaign) {
    guide(campaign);
    share_with_afl(campaign);
    const Seconds max_idle = std::exchange(campaign.limits.max_idle, Seconds{1000});
    const Job& overtaken = campaign.start();
    const Seconds due = campaign.sometime();
    campaign.run_until([&] { return campaign.world.now() >= due && campaign.folder.fence == 1; });
    campaign.folder.lock_holder = nullptr;
    campaign.folder.overtaken = true;
    campaign.limits.max_idle = max_idle;
    campaign.finish(campaign.start());
    REQUIRE(campaign.finish(overtaken).errors.at(0).category == Category::kLeaseLost);
    check_complete(campaign, campaign.start());
  });
}

TEST_CASE("a campaign may gain and lose its coverage target between starts", "[guided]") {
  for_each_seed([](Campaign& campaign) {
    const CampaignSettings plain = campaign.limits;
    guide(campaign);
    for (Target::Node& node : campaign.world.target.nodes) node.solves_like.reset();
    const CampaignSettings guided = campaign.limits;
    for (int starts = campaign.world.dice.between(1, 3); starts > 0; --starts) {
      campaign.limits = campaign.world.dice.one_in(2) ? plain : guided;
      interrupt(campaign);
    }
    campaign.limits = campaign.world.dice.one_in(2) ? plain : guided;
    check_complete(campaign, campaign.start());
  });
}

TEST_CASE("a host with a broken target or coverage target costs no coverage, and files no false finding",
          "[guided]") {
  std::uint64_t retired = 0;
  for_each_seed([&](Campaign& campaign) {
    Dice& dice = campaign.world.dice;
    Target& target = campaign.world.target;
    target.nodes[0].finding.reset();
    guide(campaign);
    const auto broken = static_cast<std::uint32_t>(dice.below(2));
    if (dice.one_in(2)) {
      target.coverage_defects[broken] = static_cast<CoverageDefect>(dice.between(0, 4));
    } else {
      target.defects[broken] = static_cast<Target::Defect>(dice.between(0, 6));
    }
    if (dice.one_in(2)) interrupt(campaign, 2);
    retired += check_complete(campaign, campaign.start(2)).retired_workers;
  });
  CHECK(retired > 0);
}

TEST_CASE("a coverage target without a fork server ends the job, and uses up no input", "[guided]") {
  for_each_seed([](Campaign& campaign) {
    guide(campaign);
    const CoverageDefect defect =
        campaign.world.dice.among({CoverageDefect::kNotInstrumented, CoverageDefect::kNeverGreets});
    for (std::uint32_t host = 0; host < 4; ++host) campaign.world.target.coverage_defects[host] = defect;
    const Verdict& verdict = campaign.finish(campaign.start());
    REQUIRE(verdict.exit_code == 64);
    REQUIRE(verdict.errors.at(0).detail.find("not instrumented") != std::string::npos);
    REQUIRE(campaign.folder.journals.empty());
    campaign.world.target.coverage_defects.clear();
    check_complete(campaign, campaign.start());
  });
}

TEST_CASE("the limit on runs is exact under guidance, and replays do not count", "[guided]") {
  for_each_seed([](Campaign& campaign) {
    campaign.world.target.nodes[0].finding.reset();
    guide(campaign);
    campaign.folder.seeds = {0};
    for (const std::uint64_t limit : {1, 1, 2, 5, 20}) {
      campaign.limits.max_runs = limit;
      const Verdict& verdict = campaign.finish(campaign.start());
      REQUIRE(verdict.exit_code == 0);
      REQUIRE((campaign.folder.journals.size() == limit || verdict.work.value().queued == 0));
      REQUIRE(campaign.folder.journals.size() <= limit);
    }
  });
}

}  // namespace
}  // namespace mpid::sim
