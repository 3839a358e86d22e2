// The real workloads, with their lanes, files and children, as five ranks inside one process.
#include "node/campaign_workload.hpp"

#include <poll.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "process/supervisor.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

// Catch2 owns `main`, so this executable becomes a keeper before it gets there.
[[gnu::constructor]] void keep_for_campaign(int argc, char** argv) { serve_if_keeper(argc, argv); }

class LocalCampaign {
 public:
  LocalCampaign(const std::string& folder, const std::string& script) {
    const Settings settings{.directory = folder + "/out",
                            .probe_timeout = Seconds{60},
                            .locks = {LockKind::kFlock},
                            .shutdown_grace = Seconds{60},
                            .campaign = {.target = {"sh", "-c", script},
                                         .input_directory = folder + "/seeds",
                                         .failed_directory = folder + "/out",
                                         .run_timeout = Seconds{600},
                                         .lease_ttl = Seconds{600},
                                         .input_max_bytes = 100,
                                         .result_max_bytes = 1000,
                                         .result_max_objects = 10}};
    std::filesystem::create_directories(settings.directory);
    std::filesystem::create_directories(settings.campaign.input_directory);
    std::ofstream(settings.campaign.input_directory + "/seed") << "0\n";
    const std::vector<MasterRole> masters{{.rank = 0, .workers = {2, 4}}, {.rank = 1, .workers = {3}}};
    for (Rank rank = 0; rank < 5; ++rank) {
      Link& link = *links_.emplace_back(std::make_unique<Link>(*this, rank));
      ranks_.push_back(make_campaign(settings, {rank, rank % 2, "start", masters}, link, inbox_));
    }
    for (const auto& rank : ranks_) rank->start(now());
  }

  void run_until(const std::function<bool()>& done) {
    for (const Instant limit = now() + Seconds{120}; !done();) {
      if (now() > limit) FAIL("the campaign does not get there");
      pollfd woken{inbox_.descriptor(), POLLIN, 0};
      ::poll(&woken, 1, 5);
      inbox_.deliver(now());
      for (const auto& rank : ranks_) rank->tick(now());
    }
  }
  void renew(int& answered) {
    for (const Rank master : {0, 1}) {
      ranks_[master]->heartbeat(now(), [&](const std::optional<Error>& error) { answered += error ? 0 : 1; });
    }
  }
  void stop() {
    for (const auto& rank : ranks_) rank->stop(false, now());
    run_until([&] { return std::ranges::all_of(ranks_, &Workload::stopped); });
  }
  [[nodiscard]] WorkCounts counts() const {
    WorkCounts sum;
    for (const auto& rank : ranks_) sum += rank->counts().value_or(WorkCounts{});
    return sum;
  }

  std::optional<StopReason> reason;

 private:
  struct Link final : WorkloadHost {
    Link(LocalCampaign& owner, Rank own_rank) : job(owner), rank(own_rank) {}

    void send(Rank to, std::string payload) override {
      job.inbox_.post([this, to, payload](Instant then) { job.ranks_[to]->receive(rank, payload, then); });
    }
    void fail(Error error) override { FAIL(error.detail); }
    void finish(StopReason why) override { job.reason = why; }
    void log(LogLine /*line*/) override {}

    LocalCampaign& job;
    Rank rank;
  };

  static Instant now() { return std::chrono::steady_clock::now(); }

  Inbox inbox_;
  std::vector<std::unique_ptr<Link>> links_;
  std::vector<std::unique_ptr<Workload>> ranks_;
};

TEST_CASE("a campaign that is stopped in mid-run resumes to the whole corpus", "[threads]") {
  const TemporaryFolder folder;
  const std::string yield = R"(for k in 1 2 3; do echo $(((3 * n + k) % 60)) >"$SYMCC_OUTPUT_DIR/$k"; done)";
  {
    LocalCampaign first(folder.path(), "read n; [ $n -lt 4 ] || sleep 600; " + yield);
    first.run_until([&] { return first.counts().runs > 0 && first.counts().busy_workers > 0; });
    int answered = 0;
    first.renew(answered);
    first.run_until([&] { return answered == 2; });
    first.stop();
    CHECK(first.counts().runs <= 4);
    CHECK(first.counts().busy_workers == 0);
  }
  LocalCampaign second(folder.path(), "read n; " + yield);
  second.run_until([&] { return second.reason.has_value(); });
  second.stop();
  CHECK(second.reason == StopReason::kIdle);
  CHECK((second.counts() == WorkCounts{.runs = 60, .generated = 180, .corpus = 60}));
}

}  // namespace
}  // namespace mpid
