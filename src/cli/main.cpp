#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "base/ending.hpp"
#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/help.hpp"
#include "mpi/version.hpp"
#include "node/guard.hpp"
#include "node/job.hpp"
#include "process/supervisor.hpp"

namespace mpid {
namespace {

/// As Slurm, PBS, LSF, Flux or Grid Engine gives it.
std::string batch_job_id() {
  for (const char* variable : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "JOB_ID"}) {
    const char* id = std::getenv(variable);
    if (id != nullptr && *id != '\0') return id;
  }
  return "";
}

int carry_out(const Request& request) {
  if (request.help) return answer(help_text(request.verb), kExitOk);
  if (request.version) {
    return answer(fmt::format("symcc-mpid {}\nMPI library: {}\n", MPID_VERSION, mpi_library_version()),
                  kExitOk);
  }
  const Verb verb = request.verb.value_or(Verb::kWatch);
  if (verb == Verb::kWatch || verb == Verb::kCheck || verb == Verb::kRun) {
    // Even with a problem: only rank 0's settings count, and it alone reports.
    run_job({.settings = request.settings,
             .problem = request.problem,
             .warnings = request.warnings,
             .batch_job_id = batch_job_id(),
             .colour = wants_colour(STDERR_FILENO)});
  }
  for (const std::string& warning : request.warnings) complain(warning);
  if (request.problem) {
    complain(*request.problem);
    return kExitUsage;
  }
  if (verb == Verb::kGuard)
    run_guard(request.settings, request.guard, without_settings(current_environment()));
  return verb == Verb::kStatus ? show_status(request) : show_schedule(request);
}

}  // namespace
}  // namespace mpid

int main(int argc, char** argv) {
  mpid::serve_if_keeper(argc, argv);
  return mpid::carry_out(mpid::read_request({argv + 1, argv + argc}, mpid::current_environment()));
}
