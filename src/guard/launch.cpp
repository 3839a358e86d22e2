#include "guard/launch.hpp"

#include <fmt/format.h>

#include "guard/hydra.hpp"
#include "guard/open_mpi.hpp"

namespace mpid::guard {
namespace {

const Mpiexec& mpiexec_of(const MpiLibrary& library) {
  static const Hydra hydra;
  static const OpenMpi open_mpi;
  if (library.family == MpiLibrary::Family::kOpenMpi) return open_mpi;
  return hydra;
}

Error cannot_start_here(std::string detail) {
  return {.stage = Stage::kSettings, .category = Category::kUsage, .detail = std::move(detail)};
}

/// Before 20.11 all steps share CPUs, and since 22.05 it is enough that one of two asks for it. In between
/// both must. Guard cannot ask on the command's behalf: its steps would then overlap each other too.
std::optional<std::string> overlap_problem(const Site& site) {
  if (!value_of(site.environment, "SLURM_OVERLAP").empty()) return std::nullopt;
  const std::string version = site.srun_version();
  for (const std::string_view release : {" 20.11", " 21.08"}) {
    if (version.find(release) == std::string::npos) continue;
    return fmt::format(
        "under Slurm{} the command's steps would wait for ever for the CPUs of the daemon's step: "
        "`export SLURM_OVERLAP=1` before guard, so that all steps share CPUs",
        release);
  }
  return std::nullopt;
}

}  // namespace

Words launcher_words(const Settings& settings, const GuardSettings& guard) {
  if (!guard.launcher.empty()) return guard.launcher;
  const Mpiexec& mpiexec = mpiexec_of(guard.mpi);
  const Words layout =
      settings.rehearse > 0 ? Words{"-n", std::to_string(settings.rehearse)} : mpiexec.one_rank_a_host();
  Words words{guard.mpi.mpiexec};
  for (const Words& part : {layout, mpiexec.standing_options()})
    words.insert(words.end(), part.begin(), part.end());
  return words;
}

Result<DaemonPlan> plan_daemon(const Settings& settings, const GuardSettings& guard, const Site& site) {
  if (guard.launcher.empty() && guard.mpi.mpiexec.empty()) {
    return cannot_start_here(fmt::format(
        "this build knows no mpiexec for {}: give one with --launcher, such as 'srun --ntasks-per-node=1'",
        guard.mpi.version));
  }
  DaemonPlan plan{{.arguments = launcher_words(settings, guard),
                   .environment = site.environment,
                   .stop_signal = SIGTERM,
                   .grace = daemon_grace(settings),
                   .own_session = true}};
  Launch& launch = plan.launch;
  const Mpiexec& mpiexec = mpiexec_of(guard.mpi);
  mpiexec.adapt(launch);
  drop_stale_variables(launch.environment);
  // The application's layout is not the daemon's, and srun would warn of the difference.
  drop_variables(launch.environment, {"SLURM_NTASKS_PER_NODE="});
  // Without it, Slurm makes the command's step wait for the resources of the daemon's, in silence.
  set_variable(launch.environment, "SLURM_OVERLAP", "1");

  const std::optional<Allocation> allocation = Allocation::read(site.environment);
  const bool under_slurm = !allocation || !allocation->groups.empty();
  const std::optional<std::string> no_overlap =
      under_slurm && mpiexec.uses_srun(site.environment) ? overlap_problem(site) : std::nullopt;
  if (!guard.launcher.empty() || settings.rehearse > 0 || mpiexec.is_told_hosts(site.environment)) {
    if (no_overlap) plan.warnings.push_back("if the launcher uses srun, then " + *no_overlap);
  } else if (under_slurm) {
    if (!allocation)
      return cannot_start_here("Slurm's node list cannot be read: name the hosts in --launcher");
    if (no_overlap) return cannot_start_here(*no_overlap);
    const Result<std::size_t, std::string> covered = mpiexec.cover(*allocation, site, launch);
    if (!covered) return cannot_start_here(covered.error());
    plan.hosts = *covered;
  } else if (!value_of(site.environment, "FLUX_URI").empty()) {
    plan.warnings.push_back(
        "the default launcher does not know the hosts of a Flux job, so it covers only this one. To cover "
        "all through ssh, " +
        mpiexec.host_file_advice("flux exec -r all hostname >hosts"));
  }

  launch.arguments.insert(launch.arguments.end(), {site.program, "watch"});
  launch.arguments.insert(launch.arguments.end(), guard.daemon_flags.begin(), guard.daemon_flags.end());
  // DIR does not come last, where a CR at its end would be taken for the end of a line.
  launch.arguments.insert(launch.arguments.end(), {settings.directory, "--"});
  return plan;
}

}  // namespace mpid::guard
