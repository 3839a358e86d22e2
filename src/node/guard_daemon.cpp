#include "node/guard_daemon.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"
#include "report/job_state.hpp"

namespace mpid {
namespace {

/// Lends a standard stream's number to another file, so that a new process inherits that one.
class LentStream {
 public:
  LentStream(int stream, const Descriptor& file)
      : stream_(stream), saved_(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
    dup2(file.get(), stream);
  }
  ~LentStream() { dup2(saved_.get(), stream_); }
  LentStream(const LentStream&) = delete;
  LentStream& operator=(const LentStream&) = delete;

 private:
  int stream_;
  Descriptor saved_;
};

std::vector<std::string> launcher_words(const Settings& settings, const GuardSettings& guard) {
  if (!guard.launcher.empty()) return guard.launcher;
  if (settings.rehearse > 0) return {MPID_MPIEXEC, "-n", std::to_string(settings.rehearse)};
  // Hydra takes the hosts from the batch system, or from HYDRA_HOST_FILE.
  return {MPID_MPIEXEC, "-ppn", "1"};
}

}  // namespace

Result<GuardDaemon, std::string> GuardDaemon::launch(const Settings& settings, const GuardSettings& guard,
                                                     std::vector<std::string> environment, Instant now) {
  std::error_code error;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return "readlink(/proc/self/exe): " + error.message();
  std::vector<std::string> words = launcher_words(settings, guard);
  words.insert(words.end(), {program, "watch"});
  words.insert(words.end(), guard.daemon_flags.begin(), guard.daemon_flags.end());
  // DIR does not come last, where a CR at its end would be taken for the end of a line.
  words.insert(words.end(), {settings.directory, "--"});
  // The application's layout is not the daemon's, and srun would warn of the difference.
  std::erase_if(environment, [](const std::string& entry) {
    return entry.starts_with("SLURM_NTASKS_PER_NODE=") || entry.starts_with("SLURM_OVERLAP=");
  });
  // Without it, Slurm makes the command's step wait for the resources of the daemon's, in silence.
  environment.emplace_back("SLURM_OVERLAP=1");

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "pipe: " + errno_text(errno);
  GuardDaemon daemon;
  daemon.output_ = Descriptor(ends[0]);
  const Descriptor writing_end(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  const Io<Descriptor> nothing = open_file("/dev/null", O_RDONLY);
  if (!nothing) return nothing.error().text();
  {
    const LentStream input(STDIN_FILENO, *nothing);  // A launcher would eat the command's input.
    const LentStream output(STDOUT_FILENO, writing_end);
    // With a reader that outlives a killed guard, the launcher gets no SIGPIPE and the daemon can clean up.
    const Descriptor spare_reader(dup(ends[0]));
    auto supervisor = Supervisor::start(Isolation::kShared);
    if (!supervisor) return "cannot start a process: " + errno_text(supervisor.error());
    daemon.supervisor_ = std::move(*supervisor);
  }
  daemon.supervisor_->launch({.arguments = words,
                              .environment = std::move(environment),
                              .stop_signal = SIGTERM,
                              .grace = settings.shutdown_grace + kDaemonExitAllowance,
                              .own_session = true});
  daemon.launcher_ = words.front();
  daemon.start_up_allowance_ = settings.local_probe_timeout + settings.probe_timeout;
  daemon.heard_at_ = now;
  return daemon;
}

std::string GuardDaemon::listen(Instant now) {
  // In this order, so that all which an ended daemon wrote is read below.
  if (!outcome_) outcome_ = supervisor_->wait(Seconds::zero());
  std::array<char, 65536> buffer;
  ssize_t size = 0;
  while (unfinished_line_.size() <= History::kLongestLine &&
         (size = read(output_.get(), buffer.data(), buffer.size())) > 0) {
    unfinished_line_.append(buffer.data(), static_cast<std::size_t>(size));
  }
  if (size == 0) output_ = {};

  std::string records;
  std::size_t taken = 0;
  for (std::size_t end = 0; (end = unfinished_line_.find('\n', taken)) != std::string::npos;
       taken = end + 1) {
    const std::string_view line = std::string_view(unfinished_line_).substr(taken, end + 1 - taken);
    // A launcher may add labels, and lines of its own.
    records += line.substr(std::min(line.find(R"({"schema":)"), line.size()));
  }
  unfinished_line_.erase(
      0, taken == 0 && unfinished_line_.size() > History::kLongestLine ? std::string::npos : taken);
  if (records.empty()) return records;

  history_.feed(records);
  const std::optional<Start>& latest = history_.last_start();
  if (latest && (!start_ || latest->generation != start_->generation)) proved_at_ = now;
  start_ = latest;
  heard_at_ = now;
  return records;
}

Instant GuardDaemon::silent_at() const {
  if (!start_ || !start_->generation) return heard_at_ + kSilenceLimit + start_up_allowance_;
  const std::optional<Seconds> lifetime = proof_lifetime(*start_);
  return std::min(heard_at_ + kSilenceLimit, lifetime ? proved_at_ + *lifetime : kNever);
}

}  // namespace mpid
