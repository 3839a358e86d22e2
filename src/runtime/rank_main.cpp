#include "runtime/rank_main.hpp"

#include <unistd.h>

#include "lockfs/fork_server.hpp"
#include "lockfs/sweep.hpp"
#include "mpi/bootstrap.hpp"
#include "mpi/library.hpp"
#include "os/entropy.hpp"
#include "os/signals.hpp"
#include "runtime/rank_loop.hpp"

namespace mpid {
namespace {

/// However short the probe's time limits are, a busy machine gets this long to write a record.
constexpr Seconds kShortestOutputTimeout{2};
/// Some launchers kill all processes when the first one fails, and one of them has yet to say why.
constexpr Seconds kTimeForExplanation{1};

/// What a rank knows before it has a role.
struct RankContext {
  Transport& transport;
  Identity identity;
  RealInstant launched_at;
};

[[noreturn]] void run_role(const RankContext& context, const RoleAssignment& assigned, Log& log,
                           Recorder* recorder) {
  const Rank rank = context.transport.rank();
  if (rank != assigned.role.master.rank) fork_server::stop();
  const RankCore::Config config{assigned.settings, assigned.role, rank,
                                in_rehearsal(context.identity, rank, assigned.settings), context.launched_at};
  RankLoop(config, context.transport, log, recorder).run();
}

Result<Topology> check_usage(const Invocation& invocation, const Transport& transport,
                             std::vector<Identity> identities) {
  const Launcher& launcher = transport.launcher();
  const std::optional<std::string> problem =
      launcher.mismatches(transport.size()) ? launcher.mismatch_text(mpi_library()) : invocation.problem;
  if (problem) return Error{.stage = Stage::kSettings, .category = Category::kUsage, .detail = *problem};
  for (Rank rank = kRoot; rank < transport.size(); ++rank) {
    identities[rank] = in_rehearsal(identities[rank], rank, invocation.settings);
  }
  return find_topology(identities, invocation.settings.workers_per_master);
}

ReportContext report_context(const Invocation& invocation, const std::string& start_id) {
  const Settings& settings = invocation.settings;
  return {.epoch = settings.epoch,
          .start_id = start_id,
          .batch_job_id = invocation.batch_job_id,
          .directory = settings.directory,
          .explain = settings.command == Command::kCheck,
          .colour = invocation.colour,
          .locks = settings.locks,
          .applications = settings.applications,
          .audited = settings.command == Command::kAudit ? settings.folders() : std::vector<std::string>{},
          .audit_as_json = invocation.json,
          .version = invocation.version,
          .scratch = settings.scratch,
          .afl_sync = settings.campaign.afl_sync,
          .witness_would_do = witness_would_do(settings),
          .mpi = mpi_library()};
}

[[noreturn]] void run_root(const RankContext& context, const Invocation& invocation) {
  Transport& transport = context.transport;
  Settings settings = invocation.settings;
  settings.root_mark = owner_mark(own_process_table(context.identity.boot_id), ::getpid());
  Log log(settings.log_level, invocation.colour);
  for (const std::string& warning : invocation.warnings) log.write({LogLevel::kWarn, warning});
  const auto own_fault = [&](Error error) {
    error.stage = Stage::kStartup;
    error.rank = kRoot;
    error.host = context.identity.name;
    return error;
  };

  const auto identities = gather_identities(transport, context.identity);
  const auto found = identities ? check_usage(invocation, transport, *identities) : identities.error();
  const Topology topology = found ? *found : Topology{};
  Result<Done> ready = found ? validate(settings, topology) : found.error();

  // DIR is made before any other host looks for it, since NFS remembers a missed name; and before the
  // records, which may go there.
  const Seconds limit = std::max(settings.local_probe_timeout, kShortestOutputTimeout);
  BlockingWorker folder_maker;
  bool all_can_exit = static_cast<bool>(identities);
  if (ready && settings.command == Command::kRun) {
    const auto made = folder_maker.call_within(limit, [&] { return make_folders(settings.directory); });
    all_can_exit = made.has_value();
    if (!made || !*made)
      ready = own_fault(made ? made->error().as(Category::kIoError) : stuck(folder_maker, limit));
  }

  const std::string start_id = random_name();
  Recorder recorder(report_context(invocation, start_id), settings.metrics_file,
                    std::max(generation_timeout(settings), kShortestOutputTimeout), log);
  if (const Result<Done> opened = ready ? recorder.flush(limit) : Done{}; !opened)
    ready = own_fault(opened.error());
  if (!ready) {
    const int code = recorder.write_verdict({.exit_code = exit_code(ready.error()),
                                             .stop_reason = StopReason::kFailure,
                                             .hosts = topology.hosts,
                                             .workers = topology.workers(),
                                             .errors = {ready.error()}});
    all_can_exit ? abort_bootstrap(transport, code) : transport.abort(code);
  }

  for (const std::string& warning : warnings(settings, topology)) log.write({LogLevel::kWarn, warning});
  run_role(context, {settings, send_roles(transport, settings, topology, start_id)}, log, &recorder);
}

}  // namespace

void run_rank(const Invocation& invocation) {
  const RealInstant launched_at = read_clock().real;
  hold_signals();
  fork_server::start();
  Transport transport;
  if (transport.launcher().mismatches(transport.size()) && transport.launcher().task != 0) {
    std::this_thread::sleep_for(kTimeForExplanation);
    transport.finalize_and_exit(kExitUsage);
  }
  const RankContext context{transport, identify(read_identity), launched_at};
  if (transport.rank() == kRoot) run_root(context, invocation);
  const RoleAssignment assigned = await_role(transport, context.identity);
  Log log(assigned.settings.log_level, invocation.colour);
  run_role(context, assigned, log, nullptr);
}

}  // namespace mpid
