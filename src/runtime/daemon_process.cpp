#include "runtime/daemon_process.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace mpid {
namespace {

/// The most that Linux grants a user by default.
constexpr int kPipeSize = 1 << 20;

/// Makes a standard stream a pipe while it lives, so that a new process inherits that.
class PipedStream {
 public:
  explicit PipedStream(int stream)
      : stream_(stream), saved_(::fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {}
  ~PipedStream() { ::dup2(saved_.get(), stream_); }

  /// Sets `ours` to the other end.
  Io<Done> open(Descriptor& ours) {
    std::array<int, 2> ends{};
    Io<Done> made = system_action("pipe", "", [&] { return ::pipe2(ends.data(), O_CLOEXEC); });
    if (!made) return made;
    const bool input = stream_ == STDIN_FILENO;
    ours = Descriptor(ends.at(input ? 1 : 0));
    ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
    ::dup2(Descriptor(ends.at(input ? 0 : 1)).get(), stream_);
    // It must hold all that the daemon writes while guard is stopped, as by Ctrl-Z.
    ::fcntl(ours.get(), F_SETPIPE_SZ, kPipeSize);
    // With a reader that outlives a killed guard, the launcher gets no SIGPIPE and the daemon can clean up.
    if (!input) spare_reader_ = Descriptor(::dup(ours.get()));
    return made;
  }

 private:
  int stream_;
  Descriptor saved_;
  Descriptor spare_reader_;
};

std::string read_available(Descriptor& pipe) {
  std::string bytes;
  std::array<char, 65536> buffer;
  for (ssize_t size = 1; size > 0 && bytes.size() <= kLongestRecord;) {
    size = ::read(pipe.get(), buffer.data(), buffer.size());
    if (size > 0) bytes.append(buffer.data(), static_cast<std::size_t>(size));
    if (size == 0) pipe = {};
  }
  return bytes;
}

}  // namespace

Io<Done> DaemonProcess::start(const Launch& launch) {
  PipedStream input(STDIN_FILENO);
  PipedStream output(STDOUT_FILENO);
  PipedStream errors(STDERR_FILENO);
  Io<Done> step = input.open(input_);
  if (step) step = output.open(output_);
  if (step) step = errors.open(errors_);
  auto supervisor = step ? Supervisor::start(Isolation::kShared) : step.error();
  if (!supervisor) return supervisor.error();
  supervisor_ = std::move(*supervisor);
  supervisor_->launch(launch);
  running_ = true;
  return Done{};
}

// srun passes on whole lines.
void DaemonProcess::tell(GuardOrder order) const {
  const std::array line{static_cast<char>(order), '\n'};
  std::ignore = ::write(input_.get(), line.data(), line.size());
}

// The exit is looked for first, so that all which an ended daemon wrote is read before it.
void DaemonProcess::take_events(Log& log, std::vector<guard::Event>& events) {
  const std::optional<ProcessExit> exit = running_ ? supervisor_->wait({}) : std::nullopt;
  log.write_verbatim(read_available(errors_));
  if (std::string bytes = read_available(output_); !bytes.empty())
    events.emplace_back(guard::DaemonOutput{std::move(bytes)});
  if (exit) events.emplace_back(guard::DaemonExited{*exit});
  running_ &= !exit;
}

}  // namespace mpid
