// A campaign of several starts in the simulator. CAMPAIGN_SEEDS=N runs N seeds of each test; CAMPAIGN_SEED=K
// replays one.
#pragma once

#include <cstdlib>
#include <list>

#include "sim/job.hpp"
#include "unit/catch.hpp"

namespace mpid::sim {

using campaign::Bucket;
using campaign::FindingKind;

struct Campaign {
  Campaign(std::uint64_t seed, bool traced) : world(seed, traced) {
    world.target = Target::random(world.dice, 40);
    for (int count = world.dice.between(0, 4); count > 0; --count)
      folder.seeds.insert(folder.seeds.begin(), any_node());
    limits.max_idle = Seconds{0.2 * world.dice.between(0, 1)};
    limits.lease_ttl = Seconds{30};
    if (world.dice.one_in(2)) limits.transfers = kTinyTransfers;
  }

  int any_node() { return world.dice.between(0, static_cast<int>(world.target.nodes.size()) - 1); }
  /// With a new number of ranks, and with renewals.
  Job& start(std::uint32_t hosts_with_workers = 0) {
    const auto hosts =
        static_cast<std::uint32_t>(world.dice.between(std::max<int>(1, hosts_with_workers), 4));
    Scenario scenario = plain_scenario(hosts);
    for (std::uint32_t host = 0; host < hosts_with_workers; ++host) scenario.host_of_rank.push_back(host);
    for (int workers = world.dice.between(1, 7); workers > 0; --workers) {
      scenario.host_of_rank.push_back(static_cast<std::uint32_t>(world.dice.below(hosts)));
    }
    scenario.settings.command = Command::kRun;
    scenario.settings.campaign = limits;
    scenario.settings.interval = limits.max_idle > Seconds{1} ? Seconds{20} : Seconds{0.5};
    scenario.settings.max_generations.reset();
    scenario.settings.shutdown_grace = kGrace;
    scenario.pace = Pace::kBursty;
    scenario.message_delay = scenario.run_length = Seconds{0.3};
    scenario.store_delay = Seconds{0.6};
    return jobs.emplace_back(world, scenario);
  }
  Seconds sometime() { return world.now() + world.dice.up_to(Seconds{2.5}); }
  void run_until(const std::function<bool()>& done) {
    REQUIRE(world.run_until([&] { return done() || !world.broken.empty(); }));
    REQUIRE(world.broken == std::vector<std::string>{});
  }
  const Verdict& finish(const Job& job) {
    run_until([&] { return job.over(); });
    return job.history.verdicts.at(0);
  }
  [[nodiscard]] std::set<Digest> expected() const { return world.target.reachable(folder.seeds); }

  WorkCounts complete_and_check() { return check_complete(start()); }
  WorkCounts check_complete(const Job& job) {
    const Verdict& verdict = finish(job);
    REQUIRE(verdict.stop_reason == StopReason::kIdle);
    REQUIRE((folder.buckets[Bucket::kCorpus] == expected()));
    REQUIRE((folder.done() == expected()));
    REQUIRE(verdict.work.value().corpus == expected().size());
    REQUIRE(verdict.work->queued == 0);
    std::map<Bucket, std::set<Digest>> filed;
    WorkCounts found;
    for (const Digest& input : expected()) {
      const std::optional<FindingKind> kind = world.target.nodes.at(folder.nodes.at(input)).finding;
      if (kind) filed[bucket_for(*kind)].insert(input), ++(found.*type_of(*kind).count);
    }
    for (const Bucket bucket : {Bucket::kCrashes, Bucket::kHangs, Bucket::kSetAside})
      REQUIRE((folder.buckets[bucket] == filed[bucket]));
    for (const campaign::FindingType& type : campaign::kFindingTypes)
      REQUIRE((*verdict.work).*type.count == found.*type.count);
    return *verdict.work;
  }

  static constexpr Seconds kGrace{4};
  World world;
  CampaignFolder& folder = world.folder;
  CampaignSettings limits = plain_scenario(1).settings.campaign;
  std::list<Job> jobs;
};

inline void for_each_seed(const std::function<void(Campaign&)>& play) {
  const char* only = std::getenv("CAMPAIGN_SEED");
  const char* count = std::getenv("CAMPAIGN_SEEDS");
  const std::uint64_t first = only != nullptr ? std::stoull(only) : 0;
  const std::uint64_t end = only != nullptr ? first + 1 : count != nullptr ? std::stoull(count) : 100;
  for (std::uint64_t seed = first; seed < end; ++seed) {
    INFO("CAMPAIGN_SEED=" << seed);
    Campaign campaign(seed, only != nullptr);
    // The trace is printed even if the test ends early.
    const std::shared_ptr<void> printer(nullptr,
                                        [&](void*) { std::fputs(campaign.world.trace.c_str(), stdout); });
    play(campaign);
  }
}

}  // namespace mpid::sim
