// Campaigns whose target is broken on some hosts or all, or whose limits are too narrow.
#include "unit/job/campaign_fixture.hpp"

namespace mpid::sim {
namespace {

using Defect = Target::Defect;

constexpr std::uint32_t kMostHosts = 4;

Defect any_defect(Dice& dice, Defect last = Defect::kEngineDiesAfterWriting) {
  return static_cast<Defect>(dice.between(0, static_cast<int>(last)));
}

void break_everywhere(Campaign& campaign, const std::function<Defect()>& defect) {
  for (std::uint32_t host = 0; host < kMostHosts; ++host) campaign.world.target.defects[host] = defect();
}

/// One of the hosts 0 and 1 is broken, and the other healthy.
void break_some_hosts(Campaign& campaign, Seconds at) {
  Dice& dice = campaign.world.dice;
  campaign.world.target.nodes[0].finding.reset();  // Some input must show what a working target does.
  const auto broken = static_cast<std::uint32_t>(dice.below(2));
  std::map<std::uint32_t, Defect> defects{{broken, any_defect(dice)}};
  if (dice.one_in(2)) defects[2] = any_defect(dice);
  campaign.world.at(at, [&campaign, defects] { campaign.world.target.defects = defects; });
}

TEST_CASE("a job with a healthy host left gives the exact corpus and no false finding") {
  int hosts_retired = 0;
  for_each_seed([&](Campaign& campaign) {
    break_some_hosts(campaign, campaign.world.dice.one_in(2) ? Seconds{0} : campaign.sometime());
    const WorkCounts counts = campaign.check_complete(campaign.start(2));
    REQUIRE(counts.runs == campaign.expected().size());
    hosts_retired += counts.retired_workers > 0 ? 1 : 0;
  });
  CHECK(hosts_retired > 0);
}

TEST_CASE("a host whose engine dies only after a brief control would have ended uses up no input") {
  for_each_seed([](Campaign& campaign) {
    campaign.limits.run_timeout = Seconds{4};
    campaign.world.target.nodes[0].finding.reset();
    const auto broken = static_cast<std::uint32_t>(campaign.world.dice.below(2));
    campaign.world.at(campaign.world.dice.one_in(2) ? Seconds{0} : campaign.sometime(), [&] {
      campaign.world.target.defects = {{broken, Defect::kEngineDiesLate}};
    });
    REQUIRE(campaign.check_complete(campaign.start(2)).runs == campaign.expected().size());
  });
}

TEST_CASE("broken hosts, kills and a repair give the exact corpus and no false finding") {
  for_each_seed([](Campaign& campaign) {
    for (int starts = campaign.world.dice.between(1, 3); starts > 0; --starts) {
      campaign.world.target.defects.clear();
      break_some_hosts(campaign, campaign.world.now());
      Job& job = campaign.start(2);
      job.inject({.kind = campaign.world.dice.among({FaultKind::kKilled, FaultKind::kCancelled}),
                  .at = campaign.sometime() + campaign.world.dice.up_to(Seconds{5}),
                  .length = Seconds{0.4}});
      campaign.run_until([&] { return job.over(); });
    }
    campaign.world.target.defects.clear();
    REQUIRE(campaign.complete_and_check().runs == campaign.expected().size());
  });
}

TEST_CASE("the limit on runs stays exact when a host is retired") {
  for_each_seed([](Campaign& campaign) {
    break_some_hosts(campaign, Seconds{0});
    campaign.folder.seeds = {0};
    campaign.limits.max_runs = 1 + campaign.world.dice.below(campaign.expected().size());
    campaign.limits.max_idle = Seconds{100000};
    REQUIRE(campaign.finish(campaign.start(2)).stop_reason == StopReason::kLimit);
    REQUIRE(campaign.folder.journals.size() == campaign.limits.max_runs);
  });
}

TEST_CASE("seeds that yield nothing end the job at once, and stay queued") {
  for_each_seed([](Campaign& campaign) {
    const CampaignSettings healthy = campaign.limits;
    break_everywhere(campaign, [] { return Defect::kSilent; });
    campaign.limits.max_idle = Seconds{100000};
    if (campaign.world.dice.one_in(2)) campaign.limits.max_runs = 1;
    const Error error = campaign.finish(campaign.start()).errors.at(0);
    REQUIRE(error.category == Category::kTarget);
    REQUIRE(error.detail.starts_with("no seed yielded any output: "));
    REQUIRE(error.detail.find("the target never printed") != std::string::npos);
    REQUIRE(campaign.folder.journals.empty());
    campaign.world.target.defects.clear();
    campaign.limits = healthy;
    campaign.complete_and_check();
  });
}

TEST_CASE("a target that is broken everywhere on a resume uses up no queued input") {
  for_each_seed([](Campaign& campaign) {
    campaign.world.target.nodes[0].finding.reset();
    campaign.complete_and_check();
    auto& journals = campaign.folder.journals;
    if (journals.size() == 1) return;
    journals.resize(1 + campaign.world.dice.below(journals.size() - 1));
    const std::size_t done = journals.size();
    // Only a run that has once ended well tells a target that dies after writing from one that always
    // crashes.
    const bool has_worked = campaign.folder.done().contains(Target::input(0).hash);
    break_everywhere(campaign, [&] {
      return any_defect(campaign.world.dice, has_worked ? Defect::kEngineDiesAfterWriting : Defect::kHangs);
    });
    const Verdict& verdict = campaign.finish(campaign.start());
    REQUIRE(verdict.exit_code == 64);
    REQUIRE(verdict.errors.at(0).host.starts_with("host"));
    REQUIRE(journals.size() == done);
    campaign.world.target.defects.clear();
    campaign.complete_and_check();
  });
}

TEST_CASE("a finished campaign has nothing to hold against a broken target") {
  for_each_seed([](Campaign& campaign) {
    campaign.complete_and_check();
    break_everywhere(campaign, [&] { return any_defect(campaign.world.dice); });
    campaign.complete_and_check();
  });
}

TEST_CASE("a target that crashes or hangs on every input, but writes outputs, is believed") {
  for_each_seed([](Campaign& campaign) {
    if (campaign.world.dice.one_in(2))
      campaign.limits.run_timeout = Seconds{4};  // Longer than a brief control.
    for (Target::Node& node : campaign.world.target.nodes)
      node.finding =
          campaign.world.dice.among({FindingKind::kCrash, FindingKind::kHang, FindingKind::kEngineCrash});
    campaign.complete_and_check();
    campaign.folder.journals.resize(campaign.world.dice.below(campaign.folder.journals.size()));
    campaign.complete_and_check();
  });
}

TEST_CASE("a wider limit runs again what the narrower one may have cut short, and nothing else") {
  for_each_seed([](Campaign& campaign) {
    const bool more_time = campaign.world.dice.one_in(2);
    const std::set<Digest> first = campaign.expected();
    campaign.complete_and_check();
    REQUIRE(campaign.complete_and_check().runs == first.size());

    std::uint64_t again = 0;
    for (const Digest& input : first) {
      Target::Node& node = campaign.world.target.nodes.at(campaign.folder.nodes.at(input));
      const bool timed_out = node.finding == FindingKind::kHang || node.finding == FindingKind::kSlowSolve;
      if (!node.finding || (more_time && !timed_out)) continue;
      ++again;
      if (campaign.world.dice.one_in(3)) continue;
      node.finding.reset();
      node.outputs.push_back(campaign.any_node());
    }
    more_time ? void(campaign.limits.run_timeout *= 2) : void(*campaign.limits.memory_limit *= 2);
    REQUIRE(campaign.complete_and_check().runs == campaign.expected().size() + again);
    REQUIRE(campaign.complete_and_check().runs == campaign.expected().size() + again);
  });
}

}  // namespace
}  // namespace mpid::sim
