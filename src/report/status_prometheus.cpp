#include <fmt/format.h>

#include "report/json_parts.hpp"
#include "report/status_view.hpp"

namespace mpid {
namespace {

/// Prometheus's text format, in which the samples of one metric stand together.
class Exposition {
 public:
  /// Sets the labels of all samples that follow.
  void select(std::string labels) { common_ = std::move(labels); }

  /// Formats key="value". Prometheus has only three escapes, and rejects text that is not UTF-8.
  static std::string label(std::string_view key, std::string_view value) {
    std::string text = fmt::format("{}=\"", key);
    const std::string valid = OrderedJson::parse(json_line(value));
    for (const char letter : valid) {
      if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
      text += letter == '\n' ? 'n' : letter;
    }
    return text + '"';
  }

  void declare(std::string_view metric, std::string_view help) {
    metric_ = fmt::format("symcc_mpid_{}", metric);
    if (texts_.contains(metric_)) return;
    order_.push_back(metric_);
    texts_[metric_] = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric_, help,
                                  metric.ends_with("_total") ? "counter" : "gauge");
  }

  template <typename Number>
  void sample(Number value, const std::string& labels = "") {
    texts_.at(metric_) +=
        fmt::format("{}{{{}{}{}}} {}\n", metric_, common_, labels.empty() ? "" : ",", labels, value);
  }

  template <typename Number>
  void add(std::string_view metric, std::string_view help, Number value, const std::string& labels = "") {
    declare(metric, help);
    sample(value, labels);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const std::string& metric : order_) all += texts_.at(metric);
    return all;
  }

 private:
  std::string common_;
  std::string metric_;
  std::vector<std::string> order_;
  std::map<std::string, std::string> texts_;
};

void expose_proof(const StartSummary& start, Seconds now, Exposition& page) {
  page.add("verified", "Whether the job runs with a fresh proof across real hosts.",
           job_state(start, now) == JobState::kRunning ? 1 : 0);
  if (!start.witness.empty())
    page.add("witness", "Names the witness of the last proof.", 1, Exposition::label("host", start.witness));
  if (const auto lead = clock_lead(start, now))
    page.add("clock_lead_seconds", "How far the job's last record lies in the future.", lead->count());
  if (start.hosts > 0 || start.ending) page.add("hosts", "Hosts in the job.", start.hosts);
  page.add("last_record_timestamp_seconds", "When the job was last heard.", start.last_heard_at.count());
  if (start.last_proved_at) {
    page.add("last_proof_timestamp_seconds", "When a proof last passed.", start.last_proved_at->count());
  }
  if (const auto due = next_proof_at(start)) {
    page.add("next_proof_timestamp_seconds", "When the next proof is planned.", due->count());
  }
  if (!start.proof_seconds.empty()) {
    page.add("proof_duration_seconds", "How long the last passed proof took.", start.proof_seconds.back());
  }
  if (start.data_coherent) {
    page.add("data_coherent", "Whether each lock's next holder read fresh content.",
             *start.data_coherent ? 1 : 0);
  }
  if (start.renewals) {
    page.declare("renewals_total", "Proofs of this start after its first, by result.");
    page.sample(start.renewals->successes, Exposition::label("result", "passed"));
    page.sample(start.renewals->failures, Exposition::label("result", "failed"));
    if (const auto& undecided = start.renewals->undecided)
      page.sample(*undecided, Exposition::label("result", "undecided"));
  }
}

void expose_work(const WorkCounts& work, Exposition& page) {
  page.add("runs_total", "Runs of the target.", work.runs);
  page.add("generated_total", "Outputs of all runs, duplicates included.", work.generated);
  page.add("crashes_total", "Inputs that crashed the target.", work.crashes);
  page.add("hangs_total", "Inputs that ran out of time.", work.hangs);
  page.add("set_aside_total", "Inputs that broke a limit.", work.set_aside);
  page.add("corpus_inputs", "Distinct inputs.", work.corpus);
  page.add("queued_inputs", "Inputs that wait for a run.", work.queued);
  page.add("busy_workers", "Workers that run the target.", work.busy_workers);
}

void expose_guidance(const StartSummary& start, Exposition& page) {
  if (const auto& coverage = start.coverage) {
    page.add("covered_edges", "Edges of the coverage target that the corpus takes.", coverage->edges);
    page.add("covered_features", "The same, once for each range of hit counts.", coverage->features);
    if (coverage->last_find_at)
      page.add("last_find_timestamp_seconds", "When an input last added an edge.",
               coverage->last_find_at->count());
    page.add("capped_runs_total", "Runs of this start that --solve-cap has ended.", coverage->capped_runs);
  }
  if (start.afl_sync) {
    page.add("imported_total", "Test cases that this start has taken from AFL++.", start.afl_sync->imported);
    page.add("exported_total", "Inputs that this start has given to AFL++.", start.afl_sync->exported);
  }
}

void expose_job(const ListedJob& job, Seconds now, Exposition& page) {
  const StartSummary& start = job.start.value();
  const std::string file = Exposition::label("file", job.file);
  const std::string of_start = file + "," + Exposition::label("start_id", start.id);
  page.select(of_start);
  page.add("info", "Names the start that the other metrics describe.", 1,
           fmt::format("{},{}", Exposition::label("directory", start.directory),
                       Exposition::label("batch_job_id", start.batch_job_id)));
  page.select(job.shares_file ? of_start : file);
  page.declare("state", "1 for the state that the job is in.");
  for (auto index = 0; index <= static_cast<int>(last_of(JobState{})); ++index) {
    const auto state = static_cast<JobState>(index);
    page.sample(state == job_state(start, now) ? 1 : 0, Exposition::label("state", name(state)));
  }
  expose_proof(start, now, page);
  if (start.work) expose_work(*start.work, page);
  expose_guidance(start, page);
  if (start.ending) page.add("exit_code", "The exit code in the verdict.", start.ending->exit_code);
  if (start.cause) {
    page.add("failure", "The root cause of the job's failure.", 1,
             Exposition::label("category", start.cause->category) + "," +
                 Exposition::label("host", start.cause->host));
  }
  for (const auto& [state, count] : job.others.by_state)
    page.add("other_starts", "Starts in the file that have no metrics of their own.", count,
             Exposition::label("state", name(state)));
}

}  // namespace

std::string status_prometheus(const std::vector<ListedJob>& jobs, Seconds now) {
  std::map<std::string, bool> readable;
  for (const ListedJob& job : jobs)
    readable.try_emplace(job.file, true).first->second &= job.start.has_value();
  Exposition page;
  for (const auto& [file, whole] : readable) {
    page.select(Exposition::label("file", file));
    page.add("readable", "Whether the file could be read, and shows a job.", whole ? 1 : 0);
  }
  for (const ListedJob& job : jobs) {
    if (job.start) expose_job(job, now, page);
  }
  return page.text();
}

}  // namespace mpid
