// The launcher of guard's daemon, with a pipe on each of its standard streams. It shares none with the
// command: it would eat the command's input, and hold the records back whenever nobody reads guard's errors.
#pragma once

#include <array>

#include "guard/core.hpp"
#include "os/file.hpp"
#include "os/supervisor.hpp"
#include "runtime/log.hpp"

namespace mpid {

class DaemonProcess {
 public:
  Io<Done> start(const Launch& launch);

  /// Never blocks.
  void tell(GuardOrder order) const;
  void terminate() const { supervisor_->stop(); }
  /// Does not wait. What the launcher has written to its standard error goes to `log`.
  void take_events(Log& log, std::vector<guard::Event>& events);
  /// One of them is readable when there is an event.
  [[nodiscard]] std::array<int, 3> descriptors() const {
    return {output_.get(), errors_.get(), running_ ? supervisor_->descriptor() : -1};
  }

 private:
  std::unique_ptr<Supervisor> supervisor_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  bool running_ = false;
};

}  // namespace mpid
