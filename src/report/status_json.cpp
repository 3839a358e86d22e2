#include "report/json_parts.hpp"
#include "report/record_json.hpp"
#include "report/status_view.hpp"

namespace mpid {
namespace {

OrderedJson start_json(const StartSummary& start, Seconds now) {
  OrderedJson json{{"schema", "symcc-status-v1"},
                   {"state", name(job_state(start, now))},
                   {"start_id", start.id},
                   {"epoch", start.epoch},
                   {"directory", text_or_null(start.directory)},
                   {"batch_job_id", text_or_null(start.batch_job_id)},
                   {"hosts", start.hosts > 0 || start.ending ? OrderedJson(start.hosts) : OrderedJson()},
                   {"cluster_lock_verified", start.verified},
                   {"synthetic_topology", start.synthetic},
                   {"data_coherent", or_null(start.data_coherent)},
                   {"generation", or_null(start.generation)},
                   {"last_heard_at", start.last_heard_at.count()},
                   {"last_proved_at", seconds_or_null(start.last_proved_at)},
                   {"next_proof_at", seconds_or_null(next_proof_at(start))},
                   {"proof_seconds", start.proof_seconds},
                   {"exit_code", start.ending ? OrderedJson(start.ending->exit_code) : OrderedJson()},
                   {"stop_reason", start.ending ? OrderedJson(start.ending->stop_reason) : OrderedJson()},
                   {"work", nullptr},
                   {"error", nullptr}};
  if (!start.witness.empty()) json["witness_host"] = start.witness;
  if (start.work) {
    for (const auto& [field, count] : kWorkFields) json["work"][field] = *start.work.*count;
  }
  if (const auto& coverage = start.coverage) {
    json["coverage"] = {{"edges", coverage->edges},
                        {"features", coverage->features},
                        {"last_find_at", seconds_or_null(coverage->last_find_at)}};
  }
  if (start.afl_sync)
    json["afl_sync"] = {{"imported", start.afl_sync->imported}, {"exported", start.afl_sync->exported}};
  if (const auto& cause = start.cause) {
    json["error"] = {{"category", cause->category},
                     {"lock_kind", text_or_null(cause->lock_kind)},
                     {"host", text_or_null(cause->host)},
                     {"detail", cause->detail},
                     {"hint", cause->hint}};
  }
  return json;
}

}  // namespace

std::string status_json(const ListedJob& job, Seconds now) {
  return json_line(start_json(job.start.value(), now)) + "\n";
}

std::string job_list_json(const std::vector<ListedJob>& jobs, Seconds now) {
  OrderedJson rows = OrderedJson::array();
  for (const ListedJob& job : jobs) {
    OrderedJson earlier = OrderedJson::object();
    for (const auto& [state, count] : job.others.by_state) earlier[std::string(name(state))] = count;
    rows.push_back({{"file", job.file},
                    {"state", state_name(job, now)},
                    {"problem", text_or_null(job.problem)},
                    {"clock_lead", seconds_or_null(job.start ? clock_lead(*job.start, now) : std::nullopt)},
                    {"earlier_starts", earlier},
                    {"status", job.start ? start_json(*job.start, now) : OrderedJson()}});
  }
  return json_line(
             {{"schema", "symcc-job-list-v1"}, {"exit_code", exit_code(jobs.front(), now)}, {"jobs", rows}}) +
         "\n";
}

}  // namespace mpid
