// Runs one child at a time, and guarantees the end of its whole process tree.
//
// The work is done by a keeper: a second process of this executable, which starts the children and adopts
// their orphans. It outlives its owner, even one killed by SIGKILL, just long enough to end the tree. It also
// spares an MPI rank from ever forking.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/process.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "os/helper_process.hpp"
#include "os/process_table.hpp"

namespace mpid {

enum class Isolation : std::uint8_t {
  kShared,    ///< The caller's streams, inheritable descriptors, process group and limits, as in a shell.
  kIsolated,  ///< A session of its own, no inherited descriptor, no core file; standard error is captured.
};
constexpr Isolation last_of(Isolation /*unused*/) { return Isolation::kIsolated; }

class Supervisor {
 public:
  /// Starts a keeper. The keeper removes the folder `scratch`, if any, when it exits.
  static Io<std::unique_ptr<Supervisor>> start(Isolation isolation, const std::string& scratch = {});

  /// Ends a running tree as `stop` does, and waits for the keeper to exit.
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// Each launch yields one ProcessExit, which `wait` must return before the next launch. `given` has one of
  /// the caller's descriptors for each of `launch.descriptors`.
  void launch(const Launch& launch, const std::vector<int>& given = {}) const;
  /// Sends the stop signal, and SIGKILL after the grace time. Orphans get the same as they turn up.
  void stop() const;
  /// Passes a signal to the child alone.
  void signal(int number) const;

  /// How the child ended, once it and all its descendants are gone. None if that takes longer than `timeout`.
  [[nodiscard]] std::optional<ProcessExit> wait(Seconds timeout) const;
  /// What the running tree has used so far.
  [[nodiscard]] Seconds cpu_time() const { return cpu_time_below(keeper_.pid); }
  /// Readable when `wait` would return a ProcessExit.
  [[nodiscard]] int descriptor() const { return keeper_.socket.get(); }

 private:
  explicit Supervisor(HelperProcess keeper) : keeper_(std::move(keeper)) {}

  HelperProcess keeper_;
};

/// This process's environment.
std::vector<std::string> current_environment();

/// The same without what ties a process to its MPI launcher, so that a child cannot take itself for a rank.
std::vector<std::string> environment_without_mpi();

/// In a process that was started as a keeper it does not return.
void serve_if_keeper(int argc, char** argv);

}  // namespace mpid
