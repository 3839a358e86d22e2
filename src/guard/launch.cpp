#include "guard/launch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

namespace mpid::guard {
namespace {

using Words = std::vector<std::string>;

/// Hydra puts the words of this variable between its own options for srun and the proxy's command. A planned
/// launch has a mark there, then the site's own words, then "--".
constexpr std::string_view kExtraArguments = "HYDRA_LAUNCHER_EXTRA_ARGS";
constexpr std::string_view kOnNodes = "--proxies-on-nodes";
constexpr std::string_view kHereAndOnNodes = "--proxies-here-and-on-nodes";

/// A proxy takes SLURM_NODEID for its place in Hydra's list of hosts, but each step counts from 0.
constexpr const char* kNumberProxy = R"(export SLURM_NODEID=$(($1 + ${SLURM_NODEID:-0})); shift; exec "$@")";

/// Ties to a launcher, which a job inherits from the rank or step that submitted it.
constexpr auto kStaleVariables = std::to_array<std::string_view>(
    {"PMI_FD=", "PMI_PORT=", "PMI_ID=", "PMI_RANK=", "PMI_SIZE=", "PMI_JOBID=", "MPI_LOCAL", "HYDI_",
     "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=", "OMPI_COMM_WORLD_", "SLURM_STEP_", "SLURM_STEPID=", "SLURM_PTY_"});

/// What srun would take from the application's layout and streams, and apply to the daemon's step.
constexpr auto kLayoutVariables = std::to_array<std::string_view>(
    {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_CPUS_PER_", "SRUN_CPUS_PER_", "SLURM_CPU_BIND", "SLURM_MEM_",
     "SLURM_GPU", "SLURM_GRES", "SLURM_TRES_", "SLURM_DISTRIBUTION",
     "SLURM_HOSTFILE=", "SLURM_ARBITRARY_NODELIST=", "SLURM_EXCLUSIVE=", "SLURM_STDOUTMODE=",
     "SLURM_STDERRMODE=", "SRUN_OUTPUT=", "SRUN_ERROR="});

void drop_variables(Environment& environment, std::span<const std::string_view> prefixes) {
  std::erase_if(environment, [&](const std::string& entry) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return entry.starts_with(prefix); });
  });
}

bool is_about_groups(std::string_view entry) {
  const std::string_view name = entry.substr(0, entry.find('='));
  return name.starts_with("SLURM_") &&
         (name.find("_HET_") != std::string_view::npos || name.find("_PACK_") != std::string_view::npos);
}

void set_variable(Environment& environment, std::string_view name, std::string_view value) {
  const std::string prefix = fmt::format("{}=", name);
  drop_variables(environment, std::array<std::string_view, 1>{prefix});
  environment.push_back(prefix + std::string(value));
}

Error cannot_start_here(std::string detail) {
  return {.stage = Stage::kSettings, .category = Category::kUsage, .detail = std::move(detail)};
}

bool is_open_mpi(const GuardSettings& guard) { return guard.mpi.family == MpiLibrary::Family::kOpenMpi; }

bool user_chose_hosts(const Settings& settings, const GuardSettings& guard, const Environment& environment) {
  if (!guard.launcher.empty() || settings.rehearse > 0) return true;
  if (is_open_mpi(guard)) return false;
  const std::string_view batch_system = value_of(environment, "HYDRA_RMK");
  return !value_of(environment, "HYDRA_HOST_FILE").empty() ||
         (!batch_system.empty() && batch_system != "slurm");
}

bool hydra_uses_srun(const Environment& environment) {
  std::string_view launcher = value_of(environment, "HYDRA_LAUNCHER");
  if (launcher.empty()) launcher = value_of(environment, "HYDRA_BOOTSTRAP");
  return launcher.empty() || launcher == "slurm";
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

/// Slurm's name for a node need not be its host name.
bool is_in(const Allocation& allocation, const Site& site) {
  return allocation.contains(value_of(site.environment, "SLURMD_NODENAME")) || allocation.contains(site.host);
}

/// Each host of the job, and this one.
Words hosts_to_cover(const Allocation& allocation, const Site& site) {
  Words hosts;
  if (!is_in(allocation, site) && !site.lacks_directory()) hosts.push_back(site.host);
  for (const Words& group : allocation.groups) hosts.insert(hosts.end(), group.begin(), group.end());
  return hosts;
}

/// Hydra's -hosts takes 999 names at most.
std::string host_file(const Words& hosts, const Site& site) {
  return site.as_file(fmt::format("{}\n", fmt::join(hosts, "\n")));
}

void prepare_for_srun(const Allocation& allocation, Environment& environment) {
  drop_variables(environment, kLayoutVariables);
  // srun fails in a plain job that has inherited the groups of another.
  if (allocation.groups.size() == 1) std::erase_if(environment, is_about_groups);
}

void cover_with_hydra(const Allocation& allocation, const Site& site, Launch& hydra) {
  const Words hosts = hosts_to_cover(allocation, site);
  hydra.arguments.insert(hydra.arguments.end(), {"-f", host_file(hosts, site)});
  if (!hydra_uses_srun(site.environment)) return;
  hydra.arguments.insert(hydra.arguments.end(), {"-launcher", "slurm", "-launcher-exec", site.program});
  prepare_for_srun(allocation, hydra.environment);
  set_variable(hydra.environment, kExtraArguments,
               fmt::format("{} {} --", allocation.contains(hosts.front()) ? kOnNodes : kHereAndOnNodes,
                           value_of(site.environment, kExtraArguments)));
}

void adapt_to_open_mpi(Launch& mpiexec) {
  // In a job that one of its ranks has submitted, it would take itself for a rank.
  if (!value_of(mpiexec.environment, "OMPI_COMM_WORLD_SIZE").empty())
    drop_variables(mpiexec.environment, std::array<std::string_view, 2>{"OMPI_", "PMIX_"});
  set_variable(mpiexec.environment, "OMPI_MCA_orte_execute_quiet", "1");  // The daemon explains a failure.
  // It kills its ranks soon after TERM or INT. It passes USR2 on, and so does srun.
  mpiexec.signals.blocked = signal_bit(SIGTERM) | signal_bit(SIGINT);
  mpiexec.stop_signal = SIGUSR2;
}

/// If it read the job itself, it would refuse a host outside it, and a build without Slurm would cover only
/// this one. It then no longer tells srun where to go. Returns the number of hosts.
std::size_t cover_with_open_mpi(const Allocation& allocation, const Site& site, Launch& mpiexec) {
  const Words hosts = hosts_to_cover(allocation, site);
  Words& words = mpiexec.arguments;
  words.insert(words.end(), {"--mca", "ras", "^slurm", "--hostfile", host_file(hosts, site)});
  Words others = hosts;
  std::erase_if(others, [&](const std::string& host) { return is_in(Allocation{{{host}}}, site); });
  if (!others.empty()) {
    words.insert(words.end(), {"--mca", "plm_slurm_args",
                               fmt::format("--nodelist={} {}", fmt::join(others, ","),
                                           value_of(site.environment, "OMPI_MCA_plm_slurm_args"))});
  }
  prepare_for_srun(allocation, mpiexec.environment);
  return hosts.size();
}

/// One task on each of `hosts`. The step claims no memory and no GPU, which Slurm before 22.05 cannot share.
Words srun_words(const Words& hosts, const Environment& environment) {
  const std::string_view srun = value_of(environment, "HYDRA_LAUNCHER_EXEC");
  return {std::string(srun.empty() ? "srun" : srun),
          fmt::format("--nodelist={}", fmt::join(hosts, ",")),
          fmt::format("--nodes={}", hosts.size()),
          fmt::format("--ntasks={}", hosts.size()),
          "--input=none",
          "--mem=0",
          "--gres=none"};
}

}  // namespace

Words launcher_words(const Settings& settings, const GuardSettings& guard) {
  if (!guard.launcher.empty()) return guard.launcher;
  // Both take the hosts from the batch system.
  Words words{guard.mpi.mpiexec};
  const Words layout = settings.rehearse > 0 ? Words{"-n", std::to_string(settings.rehearse)}
                       : is_open_mpi(guard)  ? Words{"--map-by", "ppr:1:node"}
                                             : Words{"-ppn", "1"};
  words.insert(words.end(), layout.begin(), layout.end());
  // The daemon needs no core of its own, and may run as whoever may run guard.
  if (is_open_mpi(guard))
    words.insert(words.end(), {"--bind-to", "none", "--oversubscribe", "--allow-run-as-root"});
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
  if (is_open_mpi(guard)) adapt_to_open_mpi(launch);
  drop_variables(launch.environment, kStaleVariables);
  // The application's layout is not the daemon's, and srun would warn of the difference.
  drop_variables(launch.environment, std::array<std::string_view, 1>{"SLURM_NTASKS_PER_NODE="});
  // Without it, Slurm makes the command's step wait for the resources of the daemon's, in silence.
  set_variable(launch.environment, "SLURM_OVERLAP", "1");

  const std::optional<Allocation> allocation = Allocation::read(site.environment);
  const bool under_slurm = !allocation || !allocation->groups.empty();
  const std::optional<std::string> no_overlap =
      under_slurm && (is_open_mpi(guard) || hydra_uses_srun(site.environment)) ? overlap_problem(site)
                                                                               : std::nullopt;
  if (user_chose_hosts(settings, guard, site.environment)) {
    if (no_overlap) plan.warnings.push_back("if the launcher uses srun, then " + *no_overlap);
  } else if (under_slurm) {
    if (!allocation)
      return cannot_start_here("Slurm's node list cannot be read: name the hosts in --launcher");
    if (no_overlap) return cannot_start_here(*no_overlap);
    if (is_open_mpi(guard) && allocation->groups.size() > 1) {
      return cannot_start_here(
          fmt::format("Open MPI's mpiexec reaches only the first group of a heterogeneous job: use "
                      "--launcher 'srun --mpi=pmix --het-group=0-{}'",
                      allocation->groups.size() - 1));
    }
    if (is_open_mpi(guard)) {
      plan.hosts = cover_with_open_mpi(*allocation, site, launch);
    } else {
      cover_with_hydra(*allocation, site, launch);
    }
  } else if (!value_of(site.environment, "FLUX_URI").empty()) {
    plan.warnings.push_back(fmt::format(
        "the default launcher does not know the hosts of a Flux job, so it covers only this one. To cover "
        "all through ssh, run `flux exec -r all hostname >hosts{}",
        is_open_mpi(guard) ? "`, and use --launcher 'mpiexec --hostfile hosts --map-by ppr:1:node'"
                           : "; export HYDRA_HOST_FILE=hosts` before guard"));
  }

  launch.arguments.insert(launch.arguments.end(), {site.program, "watch"});
  launch.arguments.insert(launch.arguments.end(), guard.daemon_flags.begin(), guard.daemon_flags.end());
  // DIR does not come last, where a CR at its end would be taken for the end of a line.
  launch.arguments.insert(launch.arguments.end(), {settings.directory, "--"});
  return plan;
}

std::vector<Words> proxy_commands(const Words& arguments, const Environment& environment) {
  if (arguments.empty() || arguments.front() != "--nodelist") return {};
  const auto mark = std::ranges::find_if(
      arguments, [](const std::string& word) { return word == kOnNodes || word == kHereAndOnNodes; });
  const auto dashes = std::find(mark, arguments.end(), "--");
  const std::optional<Allocation> allocation = Allocation::read(environment);
  if (dashes == arguments.end() || !allocation) return {};

  std::vector<Words> commands;
  if (*mark == kHereAndOnNodes) commands.push_back({"env", "SLURM_NODEID=0"});
  std::size_t first_proxy = commands.size();
  for (std::size_t group = 0; group < allocation->groups.size(); ++group) {
    const Words& hosts = allocation->groups[group];
    if (hosts.empty()) continue;
    Words& words = commands.emplace_back(srun_words(hosts, environment));
    if (allocation->groups.size() > 1) words.push_back(fmt::format("--het-group={}", group));
    words.insert(words.end(), mark + 1, dashes);
    words.insert(words.end(), {"/bin/sh", "-c", kNumberProxy, "sh", std::to_string(first_proxy)});
    first_proxy += hosts.size();
  }
  for (Words& words : commands) words.insert(words.end(), dashes + 1, arguments.end());
  return commands;
}

}  // namespace mpid::guard
