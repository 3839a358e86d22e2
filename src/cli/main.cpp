#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/ending.hpp"
#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/help.hpp"
#include "mpi/library.hpp"
#include "os/signals.hpp"
#include "os/supervisor.hpp"
#include "runtime/guard_loop.hpp"
#include "runtime/guard_start.hpp"
#include "runtime/rank_main.hpp"
#include "runtime/warden_link.hpp"
#include "runtime/witness_loop.hpp"

namespace mpid {
namespace {

/// The job id from Slurm, PBS, LSF, Flux or Grid Engine. Empty outside a batch job.
std::string batch_job_id() {
  for (const char* variable : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "JOB_ID"}) {
    const char* id = std::getenv(variable);
    if (id != nullptr && *id != '\0') return id;
  }
  return "";
}

int dispatch(const Request& request) {
  if (request.help) return print_output(help_text(request.verb), kExitOk);
  if (request.version) {
    const MpiLibrary mpi = mpi_library();
    return print_output(fmt::format("symcc-mpid {}\nMPI library: {}\n{}", MPID_VERSION, mpi.version,
                                    mpi.mpiexec.empty() ? "" : "Launcher: " + mpi.mpiexec + '\n'),
                        kExitOk);
  }
  const Verb verb = request.verb.value_or(Verb::kWatch);
  // A stream that the caller has closed must not be taken by one of our own descriptors, or MPI's.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if ((verb == Verb::kGuard || request.settings.guard) && ::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", O_RDWR);
  }
  if (verb == Verb::kWatch || verb == Verb::kCheck || verb == Verb::kAudit || verb == Verb::kRun) {
    // A rank starts even after a usage error, since only rank 0's settings count and only it reports.
    run_rank({.settings = request.settings,
              .problem = request.problem,
              .warnings = request.warnings,
              .batch_job_id = batch_job_id(),
              .colour = wants_colour(STDERR_FILENO) && (verb != Verb::kAudit || wants_colour(STDOUT_FILENO)),
              .json = request.json,
              .version = MPID_VERSION});
  }
  for (const std::string& warning : request.warnings) print_error(warning);
  if (request.problem) {
    print_error(*request.problem);
    return kExitUsage;
  }
  if (verb == Verb::kGuard) {
    std::vector<std::string> daemon_environment = without_settings(current_environment());
    if (wants_colour(STDERR_FILENO))
      daemon_environment.emplace_back("CLICOLOR_FORCE=1");  // It writes to a pipe.
    run_guard(request.settings, request.guard, daemon_environment);
  }
  if (verb == Verb::kWitness) run_witness(request.settings, wants_colour(STDERR_FILENO));
  return verb == Verb::kStatus ? show_status(request) : show_schedule(request);
}

}  // namespace
}  // namespace mpid

int main(int argc, char** argv) {
  mpid::restore_inherited_hangup();
  mpid::serve_if_command_keeper(argc, argv);
  mpid::serve_if_keeper(argc, argv);
  mpid::serve_if_warden(argc, argv);
  mpid::start_proxies_if_asked(argc, argv);
  return mpid::dispatch(mpid::read_request({argv + 1, argv + argc}, mpid::current_environment()));
}
