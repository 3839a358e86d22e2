// Whole campaigns in the simulator. CAMPAIGN_SEEDS=N runs N seeds of each; CAMPAIGN_SEED=K replays one.
#include <cstdlib>
#include <list>
#include <utility>

#include "unit/campaign/simulator.hpp"
#include "unit/catch.hpp"

namespace mpid::campaign::simulation {
namespace {

struct Scenario {
  explicit Scenario(std::uint64_t seed) : world(seed) {
    const int nodes = world.pick(2, 40);
    for (int node = 0; node < nodes; ++node) {
      auto& outputs = world.graph.outputs.emplace_back(world.pick(node == 0 ? 1 : 0, 3));
      for (int& output : outputs) output = world.pick(0, nodes - 1);
      world.graph.ends.push_back(world.pick(0, 4) > 0 ? RunEnd::kExited
                                                      : static_cast<RunEnd>(world.pick(1, 4)));
    }
    for (int count = world.pick(0, 4); count > 0; --count) world.seeds.push_back(world.pick(0, nodes - 1));
    world.seeds.push_back(0);
    limits.max_idle = Seconds{0.2 * world.pick(0, 1)};
  }

  /// With a new number of ranks, and a few renewals.
  Job& start() {
    std::vector<int> workers(world.pick(1, 4));
    for (int& count : workers) count = world.pick(0, 3);
    ++workers.at(world.pick(0, static_cast<int>(workers.size()) - 1));
    Job& job = jobs.emplace_back(world, workers, limits);
    for (int count = 0; count < 3; ++count) sometime([&job] { job.renew(); });
    return job;
  }
  void sometime(std::function<void()> happening) {
    world.at(world.now() + Seconds{0.001 * world.pick(0, 1500)}, std::move(happening));
  }
  Job& finish(Job& job) {
    world.run_until([&] { return job.over(); });
    job.kill();
    return job;
  }
  [[nodiscard]] std::set<Digest> expected() const { return world.graph.reachable(world.seeds); }

  void complete_and_check() {
    const Job& job = finish(start());
    REQUIRE(job.reason == StopReason::kIdle);
    REQUIRE((world.shelves[Shelf::kCorpus] == expected()));
    std::set<Digest> done;
    for (const DoneRecord& record : world.journals) done.insert(record.input);
    REQUIRE((done == expected()));
    REQUIRE(job.counts().corpus == expected().size());
    REQUIRE(job.counts().queued == 0);
  }

  World world;
  Plan limits{.lease_ttl = Seconds{3}, .shutdown_grace = Seconds{3}};
  std::list<Job> jobs;
};

void for_each_seed(const std::function<void(Scenario&)>& play) {
  const char* only = std::getenv("CAMPAIGN_SEED");
  const char* count = std::getenv("CAMPAIGN_SEEDS");
  const std::uint64_t first = only != nullptr ? std::stoull(only) : 0;
  const std::uint64_t end = only != nullptr ? first + 1 : count != nullptr ? std::stoull(count) : 100;
  for (std::uint64_t seed = first; seed < end; ++seed) {
    INFO("CAMPAIGN_SEED=" << seed);
    Scenario scenario(seed);
    REQUIRE_NOTHROW(play(scenario));
  }
}

TEST_CASE("an undisturbed campaign runs each reachable input once, and counts them") {
  for_each_seed([](Scenario& scenario) {
    scenario.complete_and_check();
    const WorkCounts counts = scenario.jobs.back().counts();
    REQUIRE(counts.runs == scenario.expected().size());
    REQUIRE(counts.crashes == scenario.world.shelves[Shelf::kCrashes].size());
    REQUIRE(counts.hangs == scenario.world.shelves[Shelf::kHangs].size());
    REQUIRE(counts.set_aside == scenario.world.shelves[Shelf::kSetAside].size());
  });
}

TEST_CASE("no input is lost to kills, stops, failed proofs and journals that lose their ends") {
  for_each_seed([](Scenario& scenario) {
    for (int starts = scenario.world.pick(1, 4); starts > 0; --starts) {
      Job& job = scenario.start();
      const int fate = scenario.world.pick(0, 2);
      scenario.sometime([&job, fate] { fate == 0 ? job.kill() : job.stop(fate == 1); });
      scenario.finish(job);
      REQUIRE(scenario.world.now() - job.stop_began < scenario.limits.shutdown_grace);
      auto& journals = scenario.world.journals;
      journals.resize(journals.size() - std::min<std::size_t>(journals.size(), scenario.world.pick(0, 2)));
    }
    scenario.complete_and_check();
    REQUIRE(scenario.jobs.back().counts().runs == scenario.expected().size());
  });
}

TEST_CASE("a job that is overtaken loses its lease, and its successor loses nothing") {
  for_each_seed([](Scenario& scenario) {
    const Seconds max_idle = std::exchange(scenario.limits.max_idle, Seconds{1000});
    Job& zombie = scenario.start();
    bool due = false;
    scenario.sometime([&] { due = true; });
    scenario.world.run_until([&] { return due && scenario.world.fence == 1; });
    scenario.limits.max_idle = max_idle;
    scenario.complete_and_check();
    REQUIRE(scenario.finish(zombie).error.value().category == Category::kLeaseLost);
  });
}

TEST_CASE("a master whose heartbeats hang stops work when its lease ends") {
  for_each_seed([](Scenario& scenario) {
    const Plan healthy = scenario.limits;
    scenario.limits.lease_ttl = Seconds{0.5};
    scenario.limits.max_idle = Seconds{1000};
    Job& job = scenario.start();
    scenario.world.run_until([&] { return !job.assigned.empty() || job.error; });
    job.freeze_heartbeats(kRoot);
    REQUIRE(scenario.finish(job).error.value().category == Category::kLeaseLost);
    scenario.limits = healthy;
    scenario.complete_and_check();
  });
}

TEST_CASE("a seed that comes late is run, or else left for the next start") {
  for_each_seed([](Scenario& scenario) {
    Job& job = scenario.start();
    const int nodes = static_cast<int>(scenario.world.graph.ends.size());
    for (int count = 0; count < 8; ++count) {
      scenario.world.at(scenario.world.now() + Seconds{0.01 * scenario.world.pick(0, 400)}, [&] {
        if (!job.over()) scenario.world.seeds.push_back(scenario.world.pick(0, nodes - 1));
      });
    }
    REQUIRE(scenario.finish(job).reason == StopReason::kIdle);
    scenario.complete_and_check();
  });
}

TEST_CASE("rescans of a large seed folder do not keep a campaign from ending") {
  for_each_seed([](Scenario& scenario) {
    scenario.world.steps_per_scan = 3;
    scenario.limits.max_idle = Seconds{20};
    scenario.complete_and_check();
  });
}

TEST_CASE("the limit on runs is exact over all masters, and over a resume") {
  for_each_seed([](Scenario& scenario) {
    // Input 0 always writes something, so no run is held back as a possible mistake.
    scenario.world.seeds = {0};
    const std::uint64_t all = scenario.expected().size();
    const std::uint64_t first = scenario.world.pick(1, static_cast<int>(all));
    scenario.limits.max_idle = Seconds{10000};
    for (const std::uint64_t limit : {first, first, std::min(all, first + 3)}) {
      scenario.limits.max_runs = limit;
      REQUIRE(scenario.finish(scenario.start()).reason == StopReason::kLimit);
      REQUIRE(scenario.world.journals.size() == limit);
    }
  });
}

TEST_CASE("the limit on the corpus stops a campaign that reaches it") {
  for_each_seed([](Scenario& scenario) {
    scenario.limits.max_idle = Seconds{10000};
    scenario.limits.max_corpus = scenario.world.pick(1, static_cast<int>(scenario.expected().size()));
    REQUIRE(scenario.finish(scenario.start()).reason == StopReason::kLimit);
    REQUIRE(scenario.world.shelves[Shelf::kCorpus].size() >= *scenario.limits.max_corpus);
  });
}

TEST_CASE("seeds that yield nothing end the job at once, and stay queued") {
  for_each_seed([](Scenario& scenario) {
    const Graph working = scenario.world.graph;
    for (auto& outputs : scenario.world.graph.outputs) outputs.clear();
    const Seconds max_idle = std::exchange(scenario.limits.max_idle, Seconds{10000});
    if (scenario.world.pick(0, 1) == 0) scenario.limits.max_runs = 1;
    const Error error = scenario.finish(scenario.start()).error.value();
    scenario.limits.max_runs.reset();
    REQUIRE(error.category == Category::kTarget);
    REQUIRE(error.detail == "no seed yielded any output: silence");
    REQUIRE(scenario.world.journals.empty());
    scenario.world.graph = working;
    scenario.limits.max_idle = max_idle;
    scenario.complete_and_check();
  });
}

TEST_CASE("a changed target that yields nothing uses up no queued input") {
  for_each_seed([](Scenario& scenario) {
    scenario.complete_and_check();
    scenario.world.target_changed = true;
    scenario.complete_and_check();  // With nothing to run, nothing speaks against it.

    auto& journals = scenario.world.journals;
    if (journals.size() == 1) return;
    journals.resize(scenario.world.pick(1, static_cast<int>(journals.size()) - 1));
    const std::size_t done = journals.size();
    const Graph working = scenario.world.graph;
    for (auto& outputs : scenario.world.graph.outputs) outputs.clear();
    const Error error = scenario.finish(scenario.start()).error.value();
    REQUIRE(error.detail == "the changed target yielded no output: silence");
    REQUIRE(journals.size() == done);
    scenario.world.graph = working;
    scenario.world.target_changed = false;
    scenario.complete_and_check();
  });
}

}  // namespace
}  // namespace mpid::campaign::simulation
