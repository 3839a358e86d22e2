// Runs one child at a time, and guarantees the end of its whole process tree.
//
// The work is done by a keeper: a second process of this executable, which starts the children and adopts
// their orphans. It outlives its owner, even one killed by SIGKILL, just long enough to end the tree. It also
// spares an MPI rank from ever forking.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "base/result.hpp"
#include "base/time.hpp"
#include "process/launch.hpp"

namespace mpid {

class Supervisor {
 public:
  /// Starts a keeper, or returns an errno. The keeper removes the folder `scratch`, if any, when it leaves.
  static Result<std::unique_ptr<Supervisor>, int> start(Isolation isolation, const std::string& scratch = {});

  /// Ends a running tree as `stop` does, and waits for the keeper to leave.
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// Each launch has one outcome, which must be collected before the next.
  void launch(const Launch& launch) const;
  /// Sends the stop signal, and SIGKILL after the grace time. Orphans get the same as they turn up.
  void stop() const;
  /// Passes a signal to the child alone.
  void signal(int number) const;

  /// The outcome, once the child and all its descendants are gone; none if that takes longer than `patience`.
  [[nodiscard]] std::optional<Outcome> wait(Seconds patience) const;
  /// Readable when `wait` would return an outcome.
  [[nodiscard]] int descriptor() const { return socket_; }

 private:
  Supervisor(pid_t keeper, int socket) : keeper_(keeper), socket_(socket) {}

  pid_t keeper_;
  int socket_;
};

/// The first thing that `main` calls. In a process that was started as a keeper it does not return.
void serve_if_keeper(int argc, char** argv);

}  // namespace mpid
