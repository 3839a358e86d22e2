#include "guard/command_processes.hpp"

#include <array>
#include <map>

#include "guard/allocation.hpp"

namespace mpid::guard {
namespace {

/// A job that the command submits inherits the mark, and is not ours to end. So the mark's value lists the
/// ids of guard's own job: one for each part, if that is heterogeneous.
constexpr std::array<std::string_view, 3> kJobIdVariables{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};

/// Under --export=NONE, srun passes on only the variables that begin as this does.
std::string mark_variable(const std::string& mark) { return "SLURM_SYMCC_GUARD_" + mark; }

/// By the 15 characters of its name that the kernel keeps.
bool is_launcher(const ProcessFacts& process) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"srun", "mpiexec", "mpirun", "hydra_pmi_proxy", "hydra_bstrap_pr",
                                       "orterun", "orted", "prterun", "prted"});
  constexpr auto kEndings = std::to_array<std::string_view>({"", ".hydra", ".mpich", ".openmpi", ".openmp"});
  const std::string_view name = process.name;
  const std::size_t dot = std::min(name.find('.'), name.size());
  return std::ranges::count(kNames, name.substr(0, dot)) > 0 &&
         std::ranges::count(kEndings, name.substr(dot)) > 0;
}

/// `parent` is null unless it is of the command too.
Part part_of(const ProcessFacts& process, const ProcessFacts* parent) {
  if (process.name == "srun") return Part::kSrun;
  const bool launched = parent != nullptr && is_launcher(*parent);
  // Only Open MPI's mpiexec starts tasks itself. All other children of an mpiexec are remote shells.
  const bool remote_shell =
      launched && parent->name.starts_with("mpi") && value_of(process.environment, "PMIX_RANK").empty();
  if (is_launcher(process) || remote_shell) return Part::kLauncher;
  return parent == nullptr || launched ? Part::kHead : Part::kDescendant;
}

}  // namespace

std::vector<std::string> with_mark(std::vector<std::string> environment, const std::string& mark) {
  std::string marked = mark_variable(mark) + "=,";
  for (const std::string& entry : environment) {
    if (std::ranges::any_of(kJobIdVariables, [&](std::string_view each) { return entry.starts_with(each); }))
      marked += entry.substr(entry.find('=') + 1) + ",";
  }
  environment.push_back(std::move(marked));
  return environment;
}

bool CommandFinder::is_marked(const ProcessFacts& process) const {
  const std::string_view own_jobs = value_of(process.environment, mark_variable(mark_));
  return !own_jobs.empty() && std::ranges::all_of(kJobIdVariables, [&](std::string_view variable) {
    const std::string job(value_of(process.environment, variable));
    return job.empty() || own_jobs.find("," + job + ",") != std::string_view::npos;
  });
}

std::vector<CommandProcess> CommandFinder::find(const std::vector<ProcessFacts>& table) {
  std::multimap<int, const ProcessFacts*> children;
  std::map<int, const ProcessFacts*> members;
  std::set<std::string> other_hosts;  // Containers under this kernel, which have wardens of their own.
  std::vector<const ProcessFacts*> unvisited;
  for (const ProcessFacts& process : table) {
    children.emplace(process.parent, &process);
    if (is_marked(process) || known_.contains(process.id)) unvisited.push_back(&process);
    if (process.name == kWardenName && process.network != network_ &&
        value_of(process.environment, kWardenVariable) == mark_)
      other_hosts.insert(process.network);
  }
  while (!unvisited.empty()) {
    const ProcessFacts* process = unvisited.back();
    unvisited.pop_back();
    if (!members.emplace(process->id.number, process).second) continue;
    for (auto [child, end] = children.equal_range(process->id.number); child != end; ++child)
      unvisited.push_back(child->second);
  }

  // The command's keeper has the mark only so that the orphans which it adopts are found.
  const auto parent_of = [&](const ProcessFacts& process) {
    return members.contains(process.parent) ? members.at(process.parent) : nullptr;
  };
  const auto is_keeper = [&](const ProcessFacts* process) {
    return process != nullptr && process->name == kKeeperName && parent_of(*process) == nullptr;
  };
  known_.clear();
  std::vector<CommandProcess> found;
  for (const auto& [number, process] : members) {
    if (is_keeper(process) || other_hosts.contains(process->network)) continue;
    const ProcessFacts* parent = parent_of(*process);
    known_.insert(process->id);
    found.push_back({process->id, part_of(*process, is_keeper(parent) ? nullptr : parent)});
  }
  for (const ProcessFacts& process : table) {
    if (process.unread && !members.contains(process.id.number) && !other_hosts.contains(process.network))
      found.push_back({process.id, Part::kUnread});
  }
  return found;
}

}  // namespace mpid::guard
