#include "node/job.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "node/campaign_workload.hpp"
#include "node/event_loop.hpp"
#include "node/muster.hpp"
#include "storage/entropy.hpp"

namespace mpid {
namespace {

/// However short the probe's time limits are, a busy machine gets this long to write a record.
constexpr Seconds kLeastPatienceWithOutput{2};
/// Some launchers kill all processes when the first one fails, and one of them has yet to say why.
constexpr Seconds kTimeForExplanation{1};

struct Start {
  Transport& transport;
  Identity identity;
  Instant launched_at;
};

[[noreturn]] void serve(const Start& start, const Settings& settings, const Role& role, Log& log,
                        Recorder* recorder) {
  const Rank rank = start.transport.rank();
  EventLoop loop(settings, role.start_id, start.transport, log, recorder);
  Node::WorkloadMaker make_workload;
  if (settings.command == Command::kRun) {
    make_workload = [&](const Placement& placement, WorkloadHost& host) {
      return make_campaign(settings, placement, host, loop.inbox());
    };
  }
  Node node(settings, {rank, disguise(start.identity, rank, settings), role, start.launched_at}, loop,
            make_workload, std::chrono::steady_clock::now());
  loop.run(node);
}

Verdict refusal(Error cause, const Topology& topology) {
  return {.exit_code = exit_code(cause),
          .stop_reason = StopReason::kFailure,
          .hosts = topology.hosts,
          .workers = topology.workers(),
          .errors = {std::move(cause)}};
}

std::optional<Error> misuse(const Invocation& invocation, const Transport& transport) {
  std::optional<std::string> problem = transport.launcher().mismatch(transport.size());
  if (!problem) problem = invocation.problem;
  if (!problem) return std::nullopt;
  return Error{.stage = Stage::kSettings, .category = Category::kUsage, .detail = *problem};
}

std::optional<Error> at_startup(std::optional<Error> error, const Identity& root) {
  if (!error) return std::nullopt;
  error->stage = Stage::kStartup;
  error->rank = kRoot;
  error->host = root.name;
  return error;
}

[[noreturn]] void lead(const Start& start, const Invocation& invocation) {
  Transport& transport = start.transport;
  const Settings& settings = invocation.settings;
  Log log(settings.log_level, invocation.colour);
  for (const std::string& warning : invocation.warnings) log.write({LogLevel::kWarn, warning});

  Topology topology;
  auto identities = gather_identities(transport, start.identity);
  std::optional<Error> error = identities ? misuse(invocation, transport) : identities.error();
  if (!error) {
    for (Rank rank = kRoot; rank < transport.size(); ++rank) {
      (*identities)[rank] = disguise((*identities)[rank], rank, settings);
    }
    topology = deal_roles(*identities, settings.workers_per_master);
    error = obstacle(settings, topology);
  }

  // Before any other host looks for it, since NFS remembers a miss; and before the records, which may go
  // there.
  const Seconds patience = std::max(settings.local_probe_timeout, kLeastPatienceWithOutput);
  Outlet maker;
  if (!error && settings.command == Command::kRun) {
    maker.submit([&] { return make_folders(settings.directory); });
    error = at_startup(maker.flush(patience), start.identity);
  }

  const std::string start_id = random_name();
  Recorder recorder({settings.epoch, start_id, invocation.batch_job_id, settings.directory,
                     settings.command == Command::kCheck, invocation.colour},
                    settings.metrics_file, std::max(generation_timeout(settings), kLeastPatienceWithOutput),
                    log);
  if (!error) error = at_startup(recorder.flush(patience), start.identity);
  if (error) {
    const int code = recorder.pronounce(refusal(*error, topology));
    if (!identities || maker.backlog() > 0) transport.abort(code);
    dismiss(transport, code);
  }

  for (const std::string& caution : cautions(settings, topology)) log.write({LogLevel::kWarn, caution});
  const std::vector<Role> roles = cast_roles(topology, settings, start_id);
  welcome(transport, settings, roles);
  serve(start, settings, roles.at(kRoot), log, &recorder);
}

}  // namespace

void run_job(const Invocation& invocation) {
  const Instant launched_at = std::chrono::steady_clock::now();
  hold_signals();
  Transport transport;
  if (transport.launcher().mismatch(transport.size()) && transport.launcher().task != 0) {
    std::this_thread::sleep_for(kTimeForExplanation);
    transport.leave_together(kExitUsage);
  }
  const Start start{transport, identify(read_identity), launched_at};
  if (transport.rank() == kRoot) lead(start, invocation);
  const Welcome welcome = report_to_root(transport, start.identity);
  Log log(welcome.settings.log_level, invocation.colour);
  serve(start, welcome.settings, welcome.role, log, nullptr);
}

}  // namespace mpid
