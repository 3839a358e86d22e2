#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "report/job_state.hpp"
#include "report/record_json.hpp"
#include "report/status_view.hpp"

namespace mpid {
namespace {

using StatusJson = nlohmann::ordered_json;

StatusJson unless_empty(const std::string& text) { return text.empty() ? StatusJson() : StatusJson(text); }
StatusJson unless_none(std::optional<Seconds> time) {
  return time ? StatusJson(time->count()) : StatusJson();
}

std::string valid_utf8_dump(const StatusJson& json) {
  return json.dump(-1, ' ', false, StatusJson::error_handler_t::replace);
}

/// Prometheus's text format.
class Exposition {
 public:
  explicit Exposition(const std::string& file) : common_(label("file", file)) {}

  /// Formats key="value". Prometheus has only three escapes, and rejects text that is not UTF-8.
  static std::string label(std::string_view key, std::string_view value) {
    std::string text = fmt::format("{}=\"", key);
    const std::string valid = StatusJson::parse(valid_utf8_dump(value));
    for (const char letter : valid) {
      if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
      text += letter == '\n' ? 'n' : letter;
    }
    return text + '"';
  }

  void declare(std::string_view metric, std::string_view help) {
    metric_ = fmt::format("symcc_mpid_{}", metric);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric_, help,
                         metric.ends_with("_total") ? "counter" : "gauge");
  }

  template <typename Number>
  void sample(Number value, const std::string& labels = "") {
    text_ += fmt::format("{}{{{}{}{}}} {}\n", metric_, common_, labels.empty() ? "" : ",", labels, value);
  }

  template <typename Number>
  void add(std::string_view metric, std::string_view help, Number value, const std::string& labels = "") {
    declare(metric, help);
    sample(value, labels);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string common_;
  std::string metric_;
  std::string text_;
};

void expose_proof(const StartSummary& start, Seconds now, Exposition& page) {
  page.add("verified", "Whether the job runs with a fresh proof across real hosts.",
           job_state(start, now) == JobState::kRunning ? 1 : 0);
  page.add("hosts", "Hosts in the job.", start.hosts);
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
    page.declare("renewals_total", "Renewals of this start, by result.");
    page.sample(start.renewals->successes, Exposition::label("result", "passed"));
    page.sample(start.renewals->failures, Exposition::label("result", "failed"));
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

}  // namespace

std::string status_json(const StartSummary& start, Seconds now) {
  StatusJson json{{"schema", "symcc-status-v1"},
                  {"state", name(job_state(start, now))},
                  {"start_id", start.id},
                  {"epoch", start.epoch},
                  {"directory", unless_empty(start.directory)},
                  {"batch_job_id", unless_empty(start.batch_job_id)},
                  {"hosts", start.hosts},
                  {"cluster_lock_verified", start.verified},
                  {"synthetic_topology", start.synthetic},
                  {"data_coherent", start.data_coherent ? StatusJson(*start.data_coherent) : StatusJson()},
                  {"generation", start.generation ? StatusJson(*start.generation) : StatusJson()},
                  {"last_heard_at", start.last_heard_at.count()},
                  {"last_proved_at", unless_none(start.last_proved_at)},
                  {"next_proof_at", unless_none(next_proof_at(start))},
                  {"proof_seconds", start.proof_seconds},
                  {"exit_code", start.ending ? StatusJson(start.ending->exit_code) : StatusJson()},
                  {"stop_reason", start.ending ? StatusJson(start.ending->stop_reason) : StatusJson()},
                  {"work", nullptr},
                  {"error", nullptr}};
  if (start.work) {
    for (const auto& [field, count] : kWorkFields) json["work"][field] = *start.work.*count;
  }
  if (const auto& coverage = start.coverage) {
    json["coverage"] = {{"edges", coverage->edges},
                        {"features", coverage->features},
                        {"last_find_at", unless_none(coverage->last_find_at)}};
  }
  if (start.afl_sync)
    json["afl_sync"] = {{"imported", start.afl_sync->imported}, {"exported", start.afl_sync->exported}};
  if (const auto& cause = start.cause) {
    json["error"] = {{"category", cause->category},
                     {"lock_kind", unless_empty(cause->lock_kind)},
                     {"host", unless_empty(cause->host)},
                     {"detail", cause->detail},
                     {"hint", cause->hint}};
  }
  return valid_utf8_dump(json) + "\n";
}

std::string status_prometheus(const StartSummary& start, Seconds now, const std::string& file) {
  Exposition page(file);
  page.add("info", "Names the start that the other metrics describe.", 1,
           fmt::format("{},{},{}", Exposition::label("start_id", start.id),
                       Exposition::label("directory", start.directory),
                       Exposition::label("batch_job_id", start.batch_job_id)));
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
  return page.text();
}

}  // namespace mpid
