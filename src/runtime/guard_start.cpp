#include "runtime/guard_start.hpp"

#include <filesystem>

#include "mpi/launcher.hpp"

namespace mpid {

Result<Launch> prepare_daemon(const Settings& settings, const GuardSettings& guard,
                              const std::vector<std::string>& environment, Log& /*log*/) {
  // An interactive shell is a step of one task.
  if (const Launcher launcher = Launcher::detect();
      launcher.tasks > 1 || launcher.kind == Launcher::Kind::kHydra) {
    return Error{.stage = Stage::kSettings,
                 .category = Category::kUsage,
                 .detail =
                     "start guard from the batch shell, and put the launcher after --, as in "
                     "`symcc-mpid guard DIR -- mpiexec ./application`"};
  }
  std::error_code error;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return Error{.stage = Stage::kStartup, .detail = "readlink(/proc/self/exe): " + error.message()};
  return guard::daemon_launch(settings, guard, program, environment);
}

}  // namespace mpid
