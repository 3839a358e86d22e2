#include "report/record_stream.hpp"

#include <random>

#include "report/job_state.hpp"
#include "report/reporter.hpp"
#include "report/status_view.hpp"
#include "unit/catch.hpp"

namespace mpid {
namespace {

/// Writes one start's records as the daemon does, with an interval of 10 s and a timeout of 2 s.
class Writer {
 public:
  explicit Writer(const std::string& id) : reporter_({.start_id = id, .directory = "/dir"}) {}

  std::string line(const Record& record, int time) {
    return reporter_.render(record, WallTime(std::chrono::seconds(time))).record + "\n";
  }

  std::string proof(Generation generation, int time, bool passed = true) {
    const Qualification proof{.generation = generation,
                              .passed = passed,
                              .cluster_lock_verified = passed,
                              .elapsed = Seconds(static_cast<double>(generation)),
                              .transcript = Digest{},
                              .data_coherent = generation != 7,
                              .locks = {{.passed = passed}},
                              .members = {{.host = "a"}, {.rank = 1, .host = "b"}}};
    const std::string first = line(proof, time);
    return first + line(metrics(generation), time);
  }

  std::string progress(int time) { return line(Progress{.cluster_lock_verified = true}, time); }

  std::string verdict(int code, int time) {
    return line(Verdict{.exit_code = code, .masters = {{.metrics = metrics(0)}}}, time);
  }

 private:
  static RenewalMetrics metrics(Generation generation) {
    return {.maximum_interval = Seconds(10),
            .next_scheduled_interval = Seconds(10),
            .timeout = Seconds(2),
            .successes = generation};
  }

  Reporter reporter_;
};

StartSummary read_back(const std::string& text) {
  RecordStream history;
  history.feed(text);
  history.finish();
  REQUIRE(history.last_start());
  return *history.last_start();
}

JobState state_at(int time, const std::string& text) { return job_state(read_back(text), Seconds(time)); }

TEST_CASE("a proof is fresh for the longest interval, two timeouts and five seconds") {
  Writer job("a");
  const std::string text = job.proof(0, 100);
  CHECK(state_at(119, text) == JobState::kRunning);
  CHECK(state_at(120, text) == JobState::kSilent);
  CHECK(state_at(121, text + job.progress(120)) == JobState::kUnverified);
}

TEST_CASE("without renewals a job lives by its progress records") {
  Writer job("a");
  const std::string text = job.line(Qualification{.passed = true}, 100) + job.line(Progress{}, 130);
  CHECK(state_at(195, text) == JobState::kUnverified);
  CHECK(state_at(196, text) == JobState::kSilent);
}

TEST_CASE("a failed generation is a failure even without a verdict, and a verdict never ages") {
  Writer job("a");
  const std::string text = job.proof(0, 100);
  CHECK(state_at(111, text + job.proof(1, 110, false)) == JobState::kFailed);
  CHECK(state_at(9999, text + job.verdict(70, 110)) == JobState::kFailed);
  CHECK(state_at(9999, text + job.verdict(0, 110)) == JobState::kStopped);
}

TEST_CASE("the last start counts, even while an earlier one still writes") {
  Writer older("a");
  Writer newer("b");
  const StartSummary start =
      read_back(older.proof(0, 100) + newer.proof(0, 105) + older.proof(9, 106) + older.verdict(70, 107));
  CHECK(start.id == "b");
  CHECK(start.renewals->successes == 0);
  CHECK(job_state(start, Seconds(108)) == JobState::kRunning);
}

TEST_CASE("a verdict torn at any byte counts for nothing, and does not hide the next start") {
  Writer older("a");
  const std::string proof = older.proof(0, 100);
  const std::string verdict = older.verdict(0, 101);
  const std::string next = Writer("b").line(Qualification{.members = {{}}}, 102);
  for (std::size_t length = 0; length + 1 < verdict.size(); ++length) {
    const std::string torn = proof + verdict.substr(0, length);
    REQUIRE(state_at(103, torn) == JobState::kRunning);
    REQUIRE(read_back(torn + next).id == "b");
  }
}

TEST_CASE("skipping superseded records changes nothing") {
  Writer job("a");
  RecordStream skimmed;
  RecordStream thorough;
  for (int generation = 0; generation < 700; ++generation) {
    const std::string text = generation < 400 ? job.proof(generation, generation) : job.progress(generation);
    skimmed.feed(text);
    thorough.feed(text);
    thorough.last_start();
  }
  const StartSummary& start = *skimmed.last_start();
  CHECK(status_json(start, Seconds(700)) == status_json(*thorough.last_start(), Seconds(700)));
  CHECK(start.proof_seconds.front() == 360);
  CHECK(start.proof_seconds.back() == 399);
  CHECK(start.data_coherent == false);
  CHECK(start.hosts == 2);
}

TEST_CASE("damaged records never crash a reader, and whole ones after them are read") {
  std::mt19937 random(1);
  Writer job("a");
  const std::string text = job.proof(0, 100) + job.progress(101) + job.verdict(70, 102);
  const std::string next = Writer("last").verdict(0, 103);
  for (int round = 0; round < 300; ++round) {
    std::string damaged = text;
    constexpr std::string_view kBytes = "{}[]\",:\n-e0199\xff";
    for (int hit = 0; hit < 3; ++hit) damaged[random() % damaged.size()] = kBytes[random() % kBytes.size()];
    RecordStream history;
    history.feed(damaged);
    if (const auto& start = history.last_start()) {
      CHECK(status_text(*start, Seconds(103), false).starts_with("state"));
      CHECK(status_prometheus(*start, Seconds(103), "file").starts_with("# HELP"));
    }
    history.feed(next);
    REQUIRE(history.last_start()->id == "last");
  }
}

}  // namespace
}  // namespace mpid
