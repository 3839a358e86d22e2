// Campaigns that are killed, stopped, overtaken and resumed.
#include "unit/job/campaign_fixture.hpp"

namespace mpid::sim {
namespace {

TEST_CASE("an undisturbed campaign runs each reachable input once, and counts them") {
  for_each_seed(
      [](Campaign& campaign) { REQUIRE(campaign.complete_and_check().runs == campaign.expected().size()); });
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
    campaign.folder.overtaken = true;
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

TEST_CASE("a planned stop counts the outputs that reach their owner after its own work is over") {
  for_each_seed([](Campaign& campaign) {
    Job& job = campaign.start(2);
    job.inject({.kind = FaultKind::kSignalled, .at = campaign.sometime() + Seconds{2}});
    const Verdict& verdict = campaign.finish(job);
    const WorkCounts work = verdict.work.value_or(WorkCounts{});
    REQUIRE(verdict.exit_code == 0);
    REQUIRE(work.corpus == campaign.folder.buckets[Bucket::kCorpus].size());
    REQUIRE(work.queued == work.corpus - campaign.folder.done().size());
  });
}

TEST_CASE("the limit on the corpus stops a campaign that reaches it") {
  for_each_seed([](Campaign& campaign) {
    campaign.limits.max_idle = Seconds{100000};
    campaign.limits.max_corpus = 1 + campaign.world.dice.below(campaign.expected().size());
    const Verdict& verdict = campaign.finish(campaign.start());
    REQUIRE(verdict.stop_reason == StopReason::kLimit);
    REQUIRE(verdict.work.value().corpus == campaign.folder.buckets[Bucket::kCorpus].size());
    REQUIRE(verdict.work->corpus >= *campaign.limits.max_corpus);
  });
}

}  // namespace
}  // namespace mpid::sim
