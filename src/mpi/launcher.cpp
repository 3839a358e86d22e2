#include "mpi/launcher.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <sstream>

#include "os/file.hpp"

namespace mpid {
namespace {

constexpr int kMaxAncestors = 256;

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

/// Empty for a process that has ended or is hidden.
std::string process_file(std::string_view process, std::string_view name) {
  const Io<std::string> text = read_file(fmt::format("/proc/{}/{}", process, name));
  return text ? *text : "";
}

struct Ancestry {
  Starter starter = Starter::kUnknown;  ///< The nearest among this process's ancestors.
  bool terminal = false;                ///< Whether an ancestor below that has a terminal.
};

Ancestry read_ancestry() {
  Ancestry ancestry;
  std::string process = "self";
  for (int depth = 0; depth < kMaxAncestors; ++depth) {
    // pid (name) state parent group session terminal. The name may hold anything.
    const std::string status = process_file(process, "stat");
    const std::size_t name_start = status.find('(') + 1;
    const std::size_t name_end = status.rfind(')');
    if (name_end == std::string::npos) break;
    const std::string name = status.substr(name_start, name_end - name_start);
    std::string skipped;
    std::string parent;
    long terminal = 0;
    std::istringstream(status.substr(name_end + 1)) >> skipped >> parent >> skipped >> skipped >> terminal;
    if (depth > 0) {
      ancestry.starter = starter_named(name == "slurmstepd" ? process_file(process, "cmdline") : name);
      if (ancestry.starter != Starter::kUnknown) return ancestry;
      ancestry.terminal |= terminal != 0;
    }
    process = parent;
  }
  // A site may hide the processes of other users, slurmstepd among them.
  if (process_file("self", "cgroup").find("/step_batch") != std::string::npos)
    ancestry.starter = Starter::kScript;
  return ancestry;
}

/// The descriptors that this program opens itself close on exec.
bool is_inherited_socket(int descriptor) {
  struct stat found {};
  return ::fcntl(descriptor, F_GETFD) == 0 && ::fstat(descriptor, &found) == 0 && S_ISSOCK(found.st_mode);
}

bool started_by_hydra(Starter starter) {
  if (!is_set("MPI_LOCALNRANKS") || starter == Starter::kStep) return false;
  if (starter == Starter::kMpiexec) return true;
  // In a container the proxy may be out of sight.
  if (is_set("PMI_FD")) return is_inherited_socket(static_cast<int>(number_in("PMI_FD")));
  return starter == Starter::kUnknown;
}

}  // namespace

Starter starter_named(std::string_view name) {
  if (name.starts_with("slurmstepd")) {
    const std::size_t dot = name.find('.');
    if (dot == std::string_view::npos || dot + 1 == name.size()) return Starter::kUnknown;
    return std::isdigit(static_cast<unsigned char>(name[dot + 1])) != 0 ? Starter::kStep : Starter::kScript;
  }
  if (name.starts_with("flux-broker")) return Starter::kScript;
  constexpr std::array kMpiNames{"hydra_pmi_proxy", "pmi_proxy", "mpiexec", "mpirun",
                                 "orted",           "orterun",   "prte"};
  const bool mpi = std::ranges::any_of(kMpiNames, [&](const char* each) { return name.starts_with(each); });
  return mpi ? Starter::kMpiexec : Starter::kUnknown;
}

// A batch job inherits the variables of the step or rank that submitted it, so they count only if the
// ancestors agree. The order matters: either mpiexec may start its ranks through srun. A batch shell has
// SLURM_NTASKS and SLURM_PROCID too, so only the variables of a step count.
Launcher Launcher::detect() {
  const auto [starter, terminal] = read_ancestry();
  if (started_by_hydra(starter)) return {Kind::kHydra, number_in("PMI_SIZE"), number_in("PMI_RANK")};
  if (starter == Starter::kScript) return {};
  if (is_set("OMPI_COMM_WORLD_SIZE") && starter != Starter::kStep) {
    return {Kind::kOpenMpi, number_in("OMPI_COMM_WORLD_SIZE"), number_in("OMPI_COMM_WORLD_RANK")};
  }
  // Of the shells of `srun --pty`, only the first has the terminal and reads commands.
  if (!is_set("SLURM_STEP_ID") || (terminal && is_set("SLURM_PTY_PORT"))) return {};
  return {Kind::kSrun, number_in("SLURM_STEP_NUM_TASKS"), number_in("SLURM_PROCID")};
}

std::string Launcher::mismatch_text(const MpiLibrary& library) const {
  const bool open_mpi = library.family == MpiLibrary::Family::kOpenMpi;
  const std::string srun = fmt::format("`srun {}`", library.srun_option());
  std::string cure =
      "Launch with " + (library.mpiexec.empty() ? srun : library.mpiexec + ", or with " + srun);
  // Hydra speaks only PMI, and such a library only PMIx.
  if (kind == Kind::kHydra && !open_mpi) {
    cure =
        "An MPICH that is built for PMIx, as Ubuntu 24.04's is, does that even under its own mpiexec. Launch "
        "with `srun --mpi=pmix`, or build for Open MPI with `-Dmpi=ompi`";
  }
  return fmt::format(
      "the launcher and the MPI library do not match: {} started {} processes, but each is alone in its MPI "
      "world, and the library is {}. {}",
      kind == Kind::kSrun      ? "srun"
      : kind == Kind::kOpenMpi ? "Open MPI's mpiexec"
                               : "MPICH's mpiexec",
      tasks, library.version, cure);
}

}  // namespace mpid
