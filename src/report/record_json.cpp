#include "report/record_json.hpp"

#include "report/json_parts.hpp"

namespace mpid {
namespace {

OrderedJson metrics_json(const RenewalMetrics& metrics) {
  return {{"schema", kMetricsSchema},
          {"interval", metrics.interval.count()},
          {"jitter_fraction", metrics.jitter_fraction},
          {"maximum_interval", metrics.maximum_interval.count()},
          {"last_scheduled_interval", metrics.last_scheduled_interval.count()},
          {"next_scheduled_interval", metrics.next_scheduled_interval.count()},
          {"timeout", metrics.timeout.count()},
          {"generation", metrics.generation},
          {"in_flight_generation", metrics.in_flight_generation},
          {"attempts", metrics.attempts},
          {"successes", metrics.successes},
          {"failures", metrics.failures},
          {"total_elapsed", metrics.total_elapsed.count()},
          {"last_elapsed", metrics.last_elapsed.count()}};
}

OrderedJson locks_json(const std::vector<LockCounts>& locks) {
  OrderedJson json = OrderedJson::object();
  for (const LockCounts& counts : locks) {
    json[std::string(name(counts.kind))] = {{"passed", counts.passed},
                                            {"rounds", counts.rounds},
                                            {"contention_checks", counts.contention_checks},
                                            {"release_checks", counts.release_checks},
                                            {"identity_checks", counts.identity_checks}};
  }
  return json;
}

OrderedJson work_json(const WorkCounts& work) {
  OrderedJson json;
  for (const auto& [field, count] : kWorkFields) json[field] = work.*count;
  return json;
}

OrderedJson member_json(const Member& member) {
  return {{"rank", member.rank},
          {"host", member.host},
          {"boot_id", member.boot_id},
          {"representative", member.representative},
          {"workers", member.workers}};
}

OrderedJson capability_json(Rank rank, const Capability& capability) {
  OrderedJson checks = OrderedJson::object();
  for (const CheckResult& result : capability.checks) {
    checks[std::string(name(result.check))] = {{"passed", result.passed},
                                               {"lock_kind", kind_or_null(result.lock_kind)},
                                               {"errno", errno_or_null(result.error_number)},
                                               {"detail", result.detail}};
  }
  const Mount& mount = capability.mount;
  return {{"rank", rank},
          {"mount",
           {{"type", mount.type},
            {"source", mount.source},
            {"options", mount.options},
            {"point", mount.point},
            {"device", mount.device}}},
          {"checks", checks}};
}

OrderedJson testimony_json(const Testimony& testimony) {
  return {{"host", testimony.card.host},
          {"boot_id", testimony.card.boot_id},
          {"user", testimony.user},
          {"folder", testimony.folder}};
}

struct RecordWriter {
  const ReportContext& context;
  const ReportMemory& memory;
  WallTime now;

  [[nodiscard]] OrderedJson stamped(std::string_view schema, const OrderedJson& fields) const {
    OrderedJson json{{"schema", schema},
                     {"time", unix_time(now)},
                     {"start_id", context.start_id},
                     {"epoch", context.epoch.hex()}};
    json.update(fields);
    return json;
  }

  [[nodiscard]] OrderedJson error_json(const Error& error) const {
    return {{"stage", name(error.stage)},
            {"category", name(error.category)},
            {"generation", or_null(error.generation)},
            {"rank", or_null(error.rank)},
            {"host", text_or_null(error.host)},
            {"lock_kind", kind_or_null(error.lock_kind)},
            {"errno", errno_or_null(error.error_number)},
            {"detail", error.detail},
            {"hint", hint_for(error, memory.hints)}};
  }

  [[nodiscard]] OrderedJson errors_json(const std::vector<Error>& errors) const {
    OrderedJson json = OrderedJson::array();
    for (const Error& error : errors) json.push_back(error_json(error));
    return json;
  }

  [[nodiscard]] OrderedJson survey_json(const Survey& survey) const {
    OrderedJson freed = OrderedJson::object();
    for (const KilledHolder& holder : survey.killed_holders)
      freed[std::string(name(holder.kind))] = holder.freed;
    return {{"locks", locks_json(survey.locks)},
            {"freed_after_kill", freed},
            {"errors", errors_json(survey.errors)}};
  }

  [[nodiscard]] OrderedJson start_up_json(const Qualification& proof) const {
    OrderedJson members = OrderedJson::array();
    OrderedJson capabilities = OrderedJson::array();
    for (const Member& member : proof.members) {
      members.push_back(member_json(member));
      if (member.capability) capabilities.push_back(capability_json(member.rank, *member.capability));
    }
    return {{"directory", context.directory},
            {"batch_job_id", text_or_null(context.batch_job_id)},
            {"members", members},
            {"capabilities", capabilities},
            {"survey", proof.survey ? survey_json(*proof.survey) : OrderedJson()}};
  }

  OrderedJson operator()(const RenewalMetrics& metrics) const { return metrics_json(metrics); }

  OrderedJson operator()(const Qualification& proof) const {
    OrderedJson json =
        stamped(kQualificationSchema,
                {{"generation", proof.generation},
                 {"passed", proof.passed},
                 {"cluster_lock_verified", proof.cluster_lock_verified},
                 {"synthetic_topology", proof.synthetic_topology},
                 {"elapsed", proof.elapsed.count()},
                 {"start_delay", proof.start_delay.count()},
                 {"transcript", proof.transcript ? OrderedJson(proof.transcript->hex()) : OrderedJson()},
                 {"data_coherent", or_null(proof.data_coherent)},
                 {"locks", locks_json(proof.locks)},
                 {"errors", errors_json(proof.errors)}});
    if (proof.generation == 0) json.update(start_up_json(proof));
    return json;
  }

  OrderedJson operator()(const GuaranteeResults& results) const {
    OrderedJson json =
        stamped(kGuaranteesSchema, {{"generation", results.generation},
                                    {"guarantees", guarantees_json(results.assessments, context.locks)},
                                    {"findings", findings_json(results.assessments, memory.hints)}});
    if (results.generation == 0)
      json["applications"] = applications_json(context.applications, results.assessments);
    return json;
  }

  OrderedJson operator()(const WitnessResult& result) const {
    OrderedJson covers{{"guarantees", OrderedJson::array()}, {"lock_kinds", OrderedJson::array()}};
    if (result.outcome == Outcome::kHolds) {
      covers["guarantees"] = {name(Guarantee::kCrossHost), name(Guarantee::kExclusion)};
      for (const LockKind kind : context.locks) covers["lock_kinds"].push_back(name(kind));
    }
    const auto counted_renewals = [&](const RenewalMetrics& renewals) {
      return renewals_json({.maximum_interval = renewals.maximum_interval,
                            .next_interval = renewals.next_scheduled_interval,
                            .timeout = renewals.timeout,
                            .successes = renewals.successes - result.undecided_renewals,
                            .failures = renewals.failures,
                            .undecided = result.undecided_renewals});
    };
    return stamped(kWitnessSchema, {{"generation", result.generation},
                                    {"outcome", name(result.outcome)},
                                    {"witness", or_null(result.testimony, testimony_json)},
                                    {"covers", covers},
                                    {"obstacles", result.obstacles},
                                    {"renewals", or_null(result.renewals, counted_renewals)}});
  }

  OrderedJson operator()(const GuardNews& /*news*/) const { return {}; }
  OrderedJson operator()(const AuditStep& /*step*/) const { return {}; }
  OrderedJson operator()(const FolderAudit& /*audit*/) const { return {}; }

  OrderedJson operator()(const Progress& progress) const {
    OrderedJson work = or_null(progress.work, work_json);
    if (progress.work) {
      work["runs_per_second"] = memory.rates.runs;
      work["generated_per_second"] = memory.rates.generated;
      work["corpus_per_second"] = memory.rates.corpus;
    }
    return stamped(kProgressSchema, {{"uptime", progress.uptime.count()},
                                     {"generation", progress.generation},
                                     {"cluster_lock_verified", progress.cluster_lock_verified},
                                     {"last_proved_at", or_null(memory.last_proved_at, unix_time)},
                                     {"work", work}});
  }

  OrderedJson operator()(const CampaignSummary& summary) const {
    OrderedJson json;
    for (const auto& [field, count] : kFurtherFindingFields) json[field] = summary.work.*count;
    json["retired_workers"] = summary.work.retired_workers;
    json["retired_hosts"] = summary.retired_hosts;
    return stamped(kCampaignSchema, json);
  }

  OrderedJson operator()(const GuidanceProgress& progress) const {
    const WorkCounts& work = progress.work;
    const auto coverage_json = [&](const CoverageCounts& coverage) -> OrderedJson {
      const auto time_of = [&](Seconds ago) {
        return unix_time(now - std::chrono::round<WallTime::duration>(ago));
      };
      return {{"edges", coverage.edges},
              {"features", coverage.features},
              {"last_find_at", or_null(coverage.since_last_find, time_of)},
              {"edges_over_time", edges_over_time(memory.coverage, Seconds{0}, progress.uptime)},
              {"capped_runs", work.capped_runs}};
    };
    const auto sync_json = [&](std::uint64_t exported) -> OrderedJson {
      return {{"imported", work.imported}, {"exported", exported}};
    };
    return stamped(kGuidanceSchema, {{"uptime", progress.uptime.count()},
                                     {"coverage", or_null(work.coverage, coverage_json)},
                                     {"afl_sync", or_null(work.exported, sync_json)}});
  }

  OrderedJson operator()(const Verdict& verdict) const {
    OrderedJson masters = OrderedJson::array();
    for (const MasterSummary& master : verdict.masters) {
      masters.push_back({{"rank", master.rank},
                         {"host", master.host},
                         {"metrics", or_null(master.metrics, metrics_json)},
                         {"error", master.error ? error_json(*master.error) : OrderedJson()}});
    }
    return stamped(kVerdictSchema, {{"exit_code", verdict.exit_code},
                                    {"stop_reason", name(verdict.stop_reason)},
                                    {"last_proved_at", or_null(memory.last_proved_at, unix_time)},
                                    {"cluster_lock_verified", verdict.cluster_lock_verified},
                                    {"synthetic_topology", verdict.synthetic_topology},
                                    {"hosts", verdict.hosts},
                                    {"workers", verdict.workers},
                                    {"workers_acked", verdict.workers_acked},
                                    {"dropped_messages", verdict.dropped_messages},
                                    {"masters", masters},
                                    {"work", or_null(verdict.work, work_json)},
                                    {"errors", errors_json(verdict.errors)}});
  }
};

}  // namespace

std::string record_json(const Record& record, const ReportContext& context, const ReportMemory& memory,
                        WallTime now) {
  return json_line(std::visit(RecordWriter{context, memory, now}, record));
}

}  // namespace mpid
