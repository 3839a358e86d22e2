#include "runtime/guard_start.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

#include "base/text.hpp"
#include "guard/hydra.hpp"
#include "guard/mapped_files.hpp"
#include "mpi/launcher.hpp"
#include "os/file.hpp"
#include "os/helper_process.hpp"
#include "os/host.hpp"
#include "os/process_table.hpp"
#include "os/supervisor.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

/// How long guard waits for an answer that it can do without.
constexpr Seconds kShortLook{5};
constexpr int kExitNotFound = 127;

/// None if `job` takes longer than `limit`. Its thread is then left behind, since it may never end.
template <typename Job>
auto look_within(Seconds limit, Job job) {
  auto worker = std::make_unique<BlockingWorker>();
  auto result = worker->call_within(limit, std::move(job));
  if (!result) std::ignore = worker.release();
  return result;
}

std::optional<Io<dev_t>> device_of(const std::string& path, Seconds limit) {
  return look_within(limit, [path]() -> Io<dev_t> {
    const Io<struct stat> found = status(path);
    return found ? Io<dev_t>(found->st_dev) : found.error();
  });
}

bool is_missing(const std::string& path, Seconds limit) {
  const std::optional<Io<dev_t>> device = device_of(path, limit);
  return device && !*device && (device->error().number == ENOENT || device->error().number == ENOTDIR);
}

std::string read_srun_version() {
  const auto ask = [] {
    std::array<char, 256> line{};
    if (FILE* output = ::popen("exec srun --version </dev/null 2>/dev/null", "re")) {
      std::ignore = std::fgets(line.data(), line.size(), output);
      ::pclose(output);
    }
    return std::string(line.data());
  };
  return look_within(kShortLook, ask).value_or("");
}

/// It lasts as long as this process, and needs no folder.
std::string as_file_in_memory(const std::string& text) {
  const int file = ::memfd_create("hosts", MFD_CLOEXEC);
  ensure(!!write_all(file, "hosts", text), "a new process can make a file in memory");
  return fmt::format("/proc/{}/fd/{}", own_process().id.number, file);
}

/// Locking the pages into memory would not help: a network file system's client may invalidate them.
void warn_of_code_on_the_mount(const std::string& directory, Log& log) {
  const Io<std::string> maps = read_file("/proc/self/maps");
  const Io<std::string> mounts = read_file("/proc/self/mountinfo");
  if (!maps || !mounts) return;
  const auto files = guard::remote_mapped_files(*maps, *mounts);
  if (files.empty()) return;
  const std::optional<Io<dev_t>> device = device_of(directory, kShortLook);
  if (!device || !*device) return;
  const auto file = files.find(fmt::format("{}:{}", major(**device), minor(**device)));
  if (file == files.end()) return;
  log.write({LogLevel::kWarn,
             printable(fmt::format("{} is on the same mount as {}. If that freezes, guard can hang before it "
                                   "ends the command: install symcc-mpid and its libraries elsewhere",
                                   file->second, directory))});
}

[[noreturn]] void become(const std::vector<std::string>& command) {
  const std::vector<char*> words = word_pointers(command);
  ::execvp(words.front(), words.data());
  std::fprintf(stderr, "symcc-mpid: cannot start %s: %s\n", words.front(), errno_text(errno).c_str());
  ::_exit(kExitNotFound);
}

}  // namespace

Result<guard::DaemonPlan> prepare_daemon(const Settings& settings, const GuardSettings& guard,
                                         const std::vector<std::string>& environment, Log& log) {
  if (const Launcher launcher = Launcher::detect();
      launcher.tasks > 1 || launcher.kind == Launcher::Kind::kHydra ||
      (launcher.kind == Launcher::Kind::kOpenMpi && guard.mpi.family == MpiLibrary::Family::kOpenMpi)) {
    return Error{.stage = Stage::kSettings,
                 .category = Category::kUsage,
                 .detail =
                     "start guard from the batch shell, and put the launcher after --, as in "
                     "`symcc-mpid guard DIR -- mpiexec ./application`"};
  }
  std::error_code error;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return Error{.stage = Stage::kStartup, .detail = "readlink(/proc/self/exe): " + error.message()};
  Result<guard::DaemonPlan> plan = guard::plan_daemon(
      settings, guard,
      {.program = program,
       .host = read_host_name(),
       .environment = environment,
       .lacks_directory = [&] { return is_missing(settings.directory, settings.local_probe_timeout); },
       .srun_version = read_srun_version,
       .as_file = as_file_in_memory});
  if (!plan) return plan.error();
  for (const std::string& warning : plan->warnings) log.write({LogLevel::kWarn, warning});
  warn_of_code_on_the_mount(settings.directory, log);
  return plan;
}

void start_proxies_if_asked(int argc, char** argv) {
  auto commands = guard::proxy_commands({argv + 1, argv + argc}, current_environment());
  // This process becomes the last command. Hydra waits for the others too, since they hold its pipes.
  for (std::vector<std::string>& command : commands) {
    const pid_t child = &command == &commands.back() ? 0 : ::fork();
    if (child == 0) become(command);
    if (child > 0) continue;
    std::perror("symcc-mpid: fork");
    ::_exit(kExitStartup);
  }
}

}  // namespace mpid
