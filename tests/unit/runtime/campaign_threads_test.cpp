// The real workloads, with their threads, files and children, as five ranks inside one process.
#include <poll.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/overloaded.hpp"
#include "job/workload.hpp"
#include "runtime/runner.hpp"
#include "runtime/store_workers.hpp"
#include "sim/roles.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

// Catch2 owns `main`, so this executable becomes a keeper before it gets there.
[[gnu::constructor]] void keep_for_campaign(int argc, char** argv) { serve_if_keeper(argc, argv); }

class LocalCampaign {
 public:
  LocalCampaign(const std::string& folder, const std::string& script) {
    settings_ = {.command = Command::kRun,
                 .directory = folder + "/out",
                 .probe_timeout = Seconds{60},
                 .locks = {LockKind::kFlock},
                 .shutdown_grace = Seconds{60},
                 .campaign = {.target = {"sh", "-c", script},
                              .input_directories = {folder + "/seeds"},
                              .failed_directory = folder + "/out",
                              .run_timeout = Seconds{600},
                              .lease_ttl = Seconds{600},
                              .input_max_bytes = 100,
                              .result_max_bytes = 1000,
                              .result_max_objects = 10}};
    std::filesystem::create_directories(settings_.directory);
    std::filesystem::create_directories(folder + "/seeds");
    std::ofstream(folder + "/seeds/seed") << "0\n";
    const Topology topology{{{.rank = 0, .workers = {2, 4}}, {.rank = 1, .workers = {3}}}};
    for (const Role& role : assign_roles(topology, settings_, "start")) {
      ranks_.emplace_back(settings_, static_cast<Rank>(ranks_.size()), role);
    }
    for (LocalRank& rank : ranks_) rank.workload.start(read_clock(), rank.actions);
  }

  void run_until(const std::function<bool()>& done) {
    for (const Deadline deadline(Seconds{120}); !done(); ::poll(nullptr, 0, 1)) {
      if (deadline.passed()) FAIL("the campaign does not get there");
      for (LocalRank& rank : ranks_) {
        for (RankEvent& event : rank.inbox.take()) handle(rank, event);
        RankTick tick;
        rank.store.report_stalls(tick);
        rank.workload.tick(tick, read_clock(), rank.actions);
        for (RankAction& action : std::exchange(rank.actions, {})) perform(rank, action);
      }
    }
  }
  void renew_leases() {
    for (LocalRank& rank : ranks_) rank.workload.renew_lease(read_clock(), rank.actions);
    REQUIRE(ranks_[kRoot].workload.renewing_lease());
    run_until([&] { return std::ranges::none_of(ranks_, &Workload::renewing_lease, &LocalRank::workload); });
  }
  void stop() {
    for (LocalRank& rank : ranks_) rank.workload.wind_down(false, read_clock(), rank.actions);
    run_until([&] { return std::ranges::all_of(ranks_, &Workload::stopped, &LocalRank::workload); });
  }
  [[nodiscard]] WorkCounts counts() const {
    WorkCounts sum;
    for (const LocalRank& rank : ranks_) sum += rank.workload.counts().value_or(WorkCounts{});
    return sum;
  }

  std::optional<StopReason> reason;

 private:
  struct LocalRank {
    LocalRank(const Settings& settings, Rank own_rank, const Role& role)
        : rank(own_rank), workload(settings, rank, role), store(settings, rank, inbox) {}

    Rank rank;
    Inbox inbox;
    Workload workload;
    StoreWorkers store;
    std::optional<Runner> runner;
    RankActions actions;
  };

  static void handle(LocalRank& rank, RankEvent& event) {
    std::visit(
        Overloaded{[&](campaign::Event& answer) { rank.workload.handle(answer, read_clock(), rank.actions); },
                   [&](RunFinished& run) { rank.workload.run_finished(run.message, rank.actions); },
                   [&](RunnerClosed&) { rank.workload.runner_closed(); },
                   [](auto&) { FAIL("a thread has failed"); }},
        event);
  }

  void perform(LocalRank& rank, RankAction& action) {
    const auto send = [&](Send<Message>& each) {
      if (const auto* request = std::get_if<StopRequest>(&each.message)) {
        if (!request->errors.empty()) FAIL(request->errors[0].detail);
        reason = request->reason;
        return;
      }
      LocalRank& to = ranks_.at(each.to);
      to.workload.receive(rank.rank, std::get<campaign::Message>(each.message), read_clock(), to.actions);
    };
    std::visit(Overloaded{send, [&](campaign::StoreRequest& request) { rank.store.submit(request); },
                          [&](OpenRunner&) { rank.runner.emplace(settings_.campaign, rank.inbox); },
                          [&](campaign::Assign& assign) { rank.runner->submit(assign); },
                          [&](CloseRunner&) { rank.runner->close(); }, [](auto&) {}},
               action);
  }

  Settings settings_;
  std::deque<LocalRank> ranks_;
};

TEST_CASE("a campaign that is stopped in mid-run resumes to the whole corpus", "[threads]") {
  const TemporaryFolder folder;
  const std::string yield = R"(for k in 1 2 3; do echo $(((3 * n + k) % 60)) >"$SYMCC_OUTPUT_DIR/$k"; done)";
  {
    LocalCampaign first(folder.path(), "read n; [ $n -lt 4 ] || sleep 600; " + yield);
    first.run_until([&] { return first.counts().runs > 0 && first.counts().busy_workers > 0; });
    first.renew_leases();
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
