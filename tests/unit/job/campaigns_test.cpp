// Campaigns of several starts in the simulator. CAMPAIGN_SEEDS=N runs N seeds of each; CAMPAIGN_SEED=K
// replays one.
#include <cstdlib>
#include <list>

#include "sim/job.hpp"
#include "unit/catch.hpp"

namespace mpid::sim {
namespace {

using campaign::Bucket;

struct Campaign {
  Campaign(std::uint64_t seed, bool traced) : world(seed, traced) {
    world.target = Target::random(world.dice, 40);
    for (int count = world.dice.between(0, 4); count > 0; --count)
      folder.seeds.insert(folder.seeds.begin(), any_node());
    limits.max_idle = Seconds{0.2 * world.dice.between(0, 1)};
    limits.lease_ttl = Seconds{30};
  }

  int any_node() { return world.dice.between(0, static_cast<int>(world.target.nodes.size()) - 1); }
  /// With a new number of ranks, and with renewals.
  Job& start() {
    const auto hosts = static_cast<std::uint32_t>(world.dice.between(1, 4));
    Scenario scenario = plain_scenario(hosts);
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

  WorkCounts complete_and_check() {
    const Verdict& verdict = finish(start());
    REQUIRE(verdict.stop_reason == StopReason::kIdle);
    REQUIRE((folder.buckets[Bucket::kCorpus] == expected()));
    REQUIRE((folder.done() == expected()));
    REQUIRE(verdict.work.value().corpus == expected().size());
    REQUIRE(verdict.work->queued == 0);
    return *verdict.work;
  }

  static constexpr Seconds kGrace{4};
  World world;
  CampaignFolder& folder = world.folder;
  CampaignSettings limits = plain_scenario(1).settings.campaign;
  std::list<Job> jobs;
};

void for_each_seed(const std::function<void(Campaign&)>& play) {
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

TEST_CASE("an undisturbed campaign runs each reachable input once, and counts them") {
  for_each_seed([](Campaign& campaign) {
    const WorkCounts counts = campaign.complete_and_check();
    REQUIRE(counts.runs == campaign.expected().size());
    REQUIRE(counts.crashes == campaign.folder.buckets[Bucket::kCrashes].size());
    REQUIRE(counts.hangs == campaign.folder.buckets[Bucket::kHangs].size());
    REQUIRE(counts.set_aside == campaign.folder.buckets[Bucket::kSetAside].size());
  });
}

TEST_CASE("no input is lost to kills, stops, failed proofs and journals that lose their ends") {
  int stops_timed = 0;
  for_each_seed([&](Campaign& campaign) {
    Dice& dice = campaign.world.dice;
    for (int starts = dice.between(1, 4); starts > 0; --starts) {
      Job& job = campaign.start();
      const FaultKind fate = dice.among({FaultKind::kKilled, FaultKind::kCancelled, FaultKind::kLocalLocks});
      job.inject({.kind = fate, .at = campaign.sometime(), .length = Seconds{0.4}});
      campaign.run_until([&] { return job.over(); });
      // A job that was killed has no stop to time. Any other must have stopped in good order.
      if (!job.history.killed) {
        const Verdict& verdict = job.history.verdicts.at(0);
        REQUIRE(std::ranges::count(verdict.errors, Stage::kShutdown, &Error::stage) == 0);
        REQUIRE(*job.history.verdict_at - job.history.stop_began_at.value() < Campaign::kGrace + Seconds{1});
        ++stops_timed;
      }
      auto& journals = campaign.folder.journals;
      journals.resize(journals.size() - std::min<std::size_t>(journals.size(), dice.below(3)));
    }
    REQUIRE(campaign.complete_and_check().runs == campaign.expected().size());
  });
  CHECK(stops_timed > 0);
}

TEST_CASE("a second job is refused while the first holds the job lock") {
  for_each_seed([](Campaign& campaign) {
    campaign.limits.max_idle = Seconds{1000};
    campaign.start();
    campaign.run_until([&] { return campaign.folder.fence == 1; });
    const Verdict& second = campaign.finish(campaign.start());
    REQUIRE(second.errors.at(0).category == Category::kInUse);
    REQUIRE(second.exit_code == 65);
    REQUIRE(campaign.folder.fence == 1);
  });
}

TEST_CASE("a job that is overtaken loses its lease, and its successor loses nothing") {
  for_each_seed([](Campaign& campaign) {
    const Seconds max_idle = std::exchange(campaign.limits.max_idle, Seconds{1000});
    const Job& overtaken = campaign.start();
    const Seconds due = campaign.sometime();
    campaign.run_until([&] { return campaign.world.now() >= due && campaign.folder.fence == 1; });
    campaign.folder.lock_holder = nullptr;  // The file system has dropped the job lock.
    campaign.limits.max_idle = max_idle;
    campaign.complete_and_check();
    REQUIRE(campaign.finish(overtaken).errors.at(0).category == Category::kLeaseLost);
  });
}

TEST_CASE("a master whose heartbeats hang stops work when its lease ends") {
  for_each_seed([](Campaign& campaign) {
    const CampaignSettings healthy = campaign.limits;
    campaign.limits.lease_ttl = Seconds{15};
    campaign.limits.max_idle = Seconds{1000};
    Job& job = campaign.start();
    campaign.run_until(
        [&] { return job.audit.inputs_handed_out() > 0 && job.history.ranks[kRoot].lease_granted_at; });
    job.inject({.kind = FaultKind::kJournalHangs, .at = campaign.world.now()});
    const Error error = campaign.finish(job).errors.at(0);
    REQUIRE(error.category == Category::kLeaseLost);
    REQUIRE(error.detail == "the work lease expired: no heartbeat succeeded for 15 s, in fsync(journal)");
    campaign.limits = healthy;
    campaign.complete_and_check();
  });
}

TEST_CASE("a seed that comes late is run, or else left for the next start") {
  for_each_seed([](Campaign& campaign) {
    const Job& job = campaign.start();
    for (int count = 0; count < 8; ++count) {
      campaign.world.at(campaign.world.dice.up_to(Seconds{6}), [&] {
        if (!job.over()) campaign.folder.seeds.push_back(campaign.any_node());
      });
    }
    REQUIRE(campaign.finish(job).stop_reason == StopReason::kIdle);
    campaign.complete_and_check();
  });
}

TEST_CASE("rescans of a large seed folder do not keep a campaign from ending") {
  for_each_seed([](Campaign& campaign) {
    campaign.folder.steps_per_scan = 3;
    campaign.limits.max_idle = Seconds{20};
    campaign.complete_and_check();
  });
}

TEST_CASE("the limit on runs is exact over all masters, and over a resume") {
  for_each_seed([](Campaign& campaign) {
    // Input 0 always writes something, so no run is held back as a possible mistake.
    campaign.folder.seeds = {0};
    const std::uint64_t all = campaign.expected().size();
    const std::uint64_t first = 1 + campaign.world.dice.below(all);
    campaign.limits.max_idle = Seconds{100000};
    for (const std::uint64_t limit : {first, first, std::min(all, first + 3)}) {
      campaign.limits.max_runs = limit;
      REQUIRE(campaign.finish(campaign.start()).stop_reason == StopReason::kLimit);
      REQUIRE(campaign.folder.journals.size() == limit);
    }
  });
}

TEST_CASE("the limit on the corpus stops a campaign that reaches it") {
  for_each_seed([](Campaign& campaign) {
    campaign.limits.max_idle = Seconds{100000};
    campaign.limits.max_corpus = 1 + campaign.world.dice.below(campaign.expected().size());
    REQUIRE(campaign.finish(campaign.start()).stop_reason == StopReason::kLimit);
    REQUIRE(campaign.folder.buckets[Bucket::kCorpus].size() >= *campaign.limits.max_corpus);
  });
}

TEST_CASE("seeds that yield nothing end the job at once, and stay queued") {
  for_each_seed([](Campaign& campaign) {
    const CampaignSettings healthy = campaign.limits;
    campaign.world.target.silent = true;
    campaign.limits.max_idle = Seconds{100000};
    if (campaign.world.dice.one_in(2)) campaign.limits.max_runs = 1;
    const Error error = campaign.finish(campaign.start()).errors.at(0);
    REQUIRE(error.category == Category::kTarget);
    REQUIRE(error.detail.starts_with("no seed yielded any output: the target never printed"));
    REQUIRE(campaign.folder.journals.empty());
    campaign.world.target.silent = false;
    campaign.limits = healthy;
    campaign.complete_and_check();
  });
}

TEST_CASE("a changed target that yields nothing uses up no queued input") {
  for_each_seed([](Campaign& campaign) {
    campaign.complete_and_check();
    campaign.folder.target_changed = true;
    campaign.complete_and_check();  // With nothing to run, nothing speaks against it.

    auto& journals = campaign.folder.journals;
    if (journals.size() == 1) return;
    journals.resize(1 + campaign.world.dice.below(journals.size() - 1));
    const std::size_t done = journals.size();
    campaign.world.target.silent = true;
    const Error error = campaign.finish(campaign.start()).errors.at(0);
    REQUIRE(error.detail.starts_with("the changed target yielded no output: the target never printed"));
    REQUIRE(journals.size() == done);
    campaign.world.target.silent = campaign.folder.target_changed = false;
    campaign.complete_and_check();
  });
}

}  // namespace
}  // namespace mpid::sim
