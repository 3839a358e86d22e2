#include "runtime/witness_loop.hpp"

#include <unistd.h>

#include <csignal>

#include "lockfs/witness_files.hpp"
#include "os/host.hpp"
#include "os/signals.hpp"
#include "proof/witness.hpp"
#include "report/hints.hpp"
#include "report/wording.hpp"
#include "runtime/log.hpp"

namespace mpid {
namespace {

bool stopped_within(Seconds pause) {
  const sigset_t signals = held_signals();
  const timespec span{0, std::chrono::ceil<std::chrono::nanoseconds>(pause).count()};
  const int number = ::sigtimedwait(&signals, nullptr, &span);
  return number > 0 && number != SIGUSR1;
}

}  // namespace

// It has no deadline to keep, so it makes its calls itself. One that hangs only keeps it from answering.
void run_witness(const Settings& settings, bool colour) {
  hold_signals();
  Log log(settings.log_level, colour);
  std::vector<LogLine> lines;
  const auto write_lines = [&] {
    for (const LogLine& line : std::exchange(lines, {})) log.write({line.level, printable(line.text)});
  };
  const Io<std::string> boot_id = read_boot_id();
  WitnessFiles files(settings.directory);
  Witness witness(files, {read_host_name(), boot_id ? *boot_id : ""}, ::geteuid());
  const Io<Done> started = boot_id ? witness.start(lines) : boot_id.error();
  if (started) {
    for (write_lines(); !stopped_within(Witness::kPauseBetweenTurns); write_lines()) witness.turn(lines);
    witness.stop();
    lines.push_back({LogLevel::kInfo, "stopped by a signal"});
  } else {
    const Error cause = started.error().as(Category::kIoError);
    lines.push_back({LogLevel::kError, "cause: " + cause.detail});
    lines.push_back({LogLevel::kError, "cure: " + hint_for(cause, {.directory = settings.directory})});
  }
  write_lines();
  log.drain();
  ::_exit(started ? kExitOk : kExitStartup);
}

}  // namespace mpid
