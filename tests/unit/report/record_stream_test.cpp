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
  explicit Writer(const std::string& id, const std::string& batch_job = "", std::string second_host = "b")
      : reporter_({.start_id = id, .batch_job_id = batch_job, .directory = "/dir"}),
        second_host_(std::move(second_host)) {}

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
                              .errors = std::vector<Error>(passed ? 0 : 1, {.category = Category::kLockLost}),
                              .members = {{.host = "a"}, {.rank = 1, .host = second_host_}}};
    const std::string first = line(proof, time);
    RenewalMetrics renewals = metrics(generation);
    renewals.failures = passed ? 0 : 1;
    return first + line(renewals, time);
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
  std::string second_host_;
};

StartSummary read_back(const std::string& text) {
  RecordStream history;
  history.feed(text);
  history.finish();
  REQUIRE(history.records().last_start() != nullptr);
  return *history.records().last_start();
}

/// "id state", the worst first, with any earlier starts.
std::vector<std::string> list_at(int time, const std::vector<std::string>& files) {
  const Seconds now(time);
  std::vector<FileOfStarts> read;
  for (const std::string& text : files) {
    RecordStream stream;
    stream.feed(text);
    read.push_back({.starts = stream.records().starts()});
  }
  std::vector<std::string> rows;
  for (const ListedJob& job : list_jobs(read, now)) {
    const std::string earlier = job.others.text("start");
    rows.push_back((job.start ? job.start->id : "-") + " " + std::string(state_name(job, now)) +
                   (earlier.empty() ? "" : " after " + earlier));
  }
  return rows;
}

using Rows = std::vector<std::string>;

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
    thorough.records();
  }
  const StartSummary& start = *skimmed.records().last_start();
  CHECK(status_json({"", start}, Seconds(700)) ==
        status_json({"", *thorough.records().last_start()}, Seconds(700)));
  CHECK(start.proof_seconds.front() == 360);
  CHECK(start.proof_seconds.back() == 399);
  CHECK(start.data_coherent == false);
  CHECK(start.hosts == 2);
}

TEST_CASE("a recap alone says what the records before it did") {
  Writer job("a", "17");
  std::string text;
  for (int generation = 0; generation < 50; ++generation) {
    text += job.proof(generation, generation, generation < 49);
    const StartSummary before = read_back(text);
    const StartSummary after = read_back(recap_json(before));
    REQUIRE(status_json({"", after}, Seconds(50)) == status_json({"", before}, Seconds(50)));
    REQUIRE(status_prometheus({{"", after}}, Seconds(50)) == status_prometheus({{"", before}}, Seconds(50)));
  }
}

TEST_CASE("a list has a row for each job, the worst first") {
  Writer stopped("stopped", "1");
  Writer silent("silent", "2");
  Writer failed("failed", "3");
  Writer alone("alone", "4");
  const std::string text = stopped.proof(0, 100) + silent.proof(0, 100) + failed.proof(0, 100) +
                           stopped.verdict(0, 101) + failed.verdict(70, 101) +
                           Writer("running").proof(0, 199);
  CHECK(list_at(200, {text, alone.line(Qualification{.passed = true}, 199), "no record\n"}) ==
        Rows{"failed failed", "silent silent", "- unreadable", "alone unverified", "stopped stopped",
             "running running"});
}

TEST_CASE("a restart takes the place of a job's earlier start, and a job beside it does not") {
  Writer first("a");
  Writer second("b");
  CHECK(list_at(103, {first.proof(0, 100) + first.proof(1, 101, false) + second.proof(0, 102)}) ==
        Rows{"b running after 1 start: 1 failed (lock_lost)"});
  CHECK(list_at(103, {first.proof(0, 100) + second.proof(0, 101) + first.proof(1, 102, false)}) ==
        Rows{"a failed", "b running"});
  CHECK(list_at(103, {first.proof(0, 100) + second.proof(0, 101)}) == Rows{"a running", "b running"});
}

TEST_CASE("a failure stays in the list unless the same service has started again") {
  const auto after_a_failure = [](Writer failing, Writer next) {
    return list_at(103, {failing.proof(0, 100, false) + next.proof(0, 102)});
  };
  CHECK(after_a_failure(Writer("a"), Writer("b", "", "another host")) == Rows{"a failed", "b running"});
  CHECK(after_a_failure(Writer("a", "array"), Writer("b", "array")) == Rows{"a failed", "b running"});
  const std::string recap = recap_json(read_back(Writer("b").proof(0, 102))) + "\n";
  CHECK(list_at(103, {Writer("a").proof(0, 100, false) + recap}) == Rows{"a failed", "b running"});
}

TEST_CASE("the start that began last counts, whichever recap comes first") {
  const std::string older = recap_json(read_back(Writer("a").proof(0, 100))) + "\n";
  const std::string newer = recap_json(read_back(Writer("b").proof(0, 101))) + "\n";
  CHECK(read_back(older + newer).id == "b");
  CHECK(read_back(newer + older).id == "b");
}

TEST_CASE("a job's records in a rotated file do not count as a silent job") {
  Writer job("a");
  const std::string old_file = job.proof(0, 100);
  const std::string new_file = recap_json(read_back(old_file)) + "\n" + job.proof(1, 500);
  CHECK(list_at(501, {old_file, new_file, new_file}) == Rows{"a running"});
  const std::string restarted = new_file + job.verdict(0, 501) + Writer("b").proof(0, 502);
  CHECK(list_at(503, {restarted, old_file}) == Rows{"b running after 1 start: 1 stopped"});
}

TEST_CASE("metrics without a start id go to the right job, even if another writes in between") {
  Writer healthy("a", "1");
  Writer failing("b", "2");
  const std::string start = healthy.proof(0, 100) + failing.proof(0, 100);
  const std::string failure = failing.proof(1, 110, false);
  const std::size_t line_end = failure.find('\n') + 1;
  CHECK(list_at(111, {start + failure.substr(0, line_end) + healthy.proof(1, 110) +
                      failure.substr(line_end)}) == Rows{"b failed", "a running"});
}

TEST_CASE("no job of a crowded file is skipped, and only those that stopped as planned are forgotten") {
  std::string text = Writer("failed", "x").verdict(70, 1);
  std::deque<Writer> jobs;
  for (std::size_t number = 0; number < RecordReader::kStartsKept; ++number)
    text += Writer("old" + std::to_string(number)).verdict(0, 2);
  for (int number = 0; number < 300; ++number)
    text += jobs.emplace_back(std::to_string(number), std::to_string(number)).proof(0, 100);
  for (int generation = 1; generation < 4; ++generation) {
    for (Writer& job : jobs) text += job.proof(generation, 100 * generation);
  }
  RecordStream stream;
  stream.feed(text);
  CHECK(stream.records().starts().front().summary.id == "failed");
  CHECK(last_job("", stream.records(), Seconds(301)).others.text("start") ==
        "4396 starts: 299 running, 3795 stopped, 1 failed, 301 too old to keep");
}

TEST_CASE("a clock that is ahead is a warning, and no proof of a moment ago") {
  const ListedJob job{"file", read_back(Writer("a").proof(0, 7300))};
  CHECK(status_warnings(job, Seconds(7296)).empty());
  CHECK_THAT(status_text(job, Seconds(100), false), Catch::Contains("at least 2 h") &&
                                                        Catch::Contains("at 1970-01-01 02:01:40 UTC") &&
                                                        !Catch::Contains("ago"));
  CHECK_THAT(status_prometheus({job}, Seconds(100)),
             Catch::Contains("clock_lead_seconds{file=\"file\"} 7200"));
}

TEST_CASE("a line that nests too deeply is passed over, and brackets in a text do not count") {
  const std::string brackets(100, '[');
  const std::string deep = R"({"schema":"symcc-progress-v1","x":)" + brackets + std::string(100, ']') + "}\n";
  RecordStream stream;
  stream.feed(deep + Writer("\\\"" + brackets).proof(0, 100));
  CHECK(stream.records().damaged() == 1);
  CHECK(stream.records().starts().size() == 1);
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
    if (const StartSummary* start = history.records().last_start()) {
      CHECK(status_text({"file", *start}, Seconds(103), false).starts_with("state"));
      CHECK(job_table({{"file", *start}}, Seconds(103), false).starts_with("STATE"));
      CHECK(status_prometheus({{"file", *start}}, Seconds(103)).starts_with("# HELP"));
    }
    history.feed(next);
    REQUIRE(history.records().last_start()->id == "last");
  }
}

}  // namespace
}  // namespace mpid
