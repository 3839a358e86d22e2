// The keeper of guard's command. It starts the command as guard's caller would have, and adopts its orphans,
// so that a warden can tell them from other processes. It ends nothing.
//
// It stays in guard's process group, as the command does, and reports the signals that it gets there.
#pragma once

#include <variant>

#include "base/process.hpp"
#include "os/helper_process.hpp"

namespace mpid {

/// A signal that a helper process has got.
struct SignalSeen {
  int number = 0;
  auto fields() { return std::tie(number); }
};

class CommandKeeper {
 public:
  using Report = std::variant<ProcessExit, SignalSeen>;

  /// The keeper gets the command's `environment`, and the caller's streams and inheritable descriptors.
  static Io<CommandKeeper> start(const std::vector<std::string>& environment);

  /// Once.
  void launch(const Launch& launch);
  /// With `only_outside_group` it goes to the command's process group, unless that is the keeper's.
  void signal(int number, bool only_outside_group) const;
  /// Does not wait. There is one ProcessExit in all, even if the keeper is killed.
  std::vector<Report> take_reports();
  /// Whether the command and all its descendants are gone, or the keeper is.
  [[nodiscard]] bool finished() const { return socket_.get() < 0; }
  /// Readable when there is a report.
  [[nodiscard]] int descriptor() const { return launched_ ? socket_.get() : -1; }

 private:
  explicit CommandKeeper(Descriptor socket) : socket_(std::move(socket)) {}

  Descriptor socket_;
  bool launched_ = false;
  bool exited_ = false;
};

/// In a process that was started as the keeper of a command it does not return.
void serve_if_command_keeper(int argc, char** argv);

}  // namespace mpid
