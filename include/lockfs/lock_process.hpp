// A second process that tries for a lock, since some kinds of lock never exclude within one process.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "os/file.hpp"

namespace mpid {

class LockProcess {
 public:
  /// The child opens `name` when it first tries for the lock. It has none of the rank's other descriptors.
  static Io<std::unique_ptr<LockProcess>> start(const Descriptor& folder, const std::string& name,
                                                LockKind kind);

  LockProcess(pid_t child, Descriptor socket, std::string name, LockKind kind);
  /// Kills the child by SIGKILL, and reaps it unless its exit stalls.
  ~LockProcess();
  LockProcess(const LockProcess&) = delete;
  LockProcess& operator=(const LockProcess&) = delete;

  /// Returns 0 or the lock call's errno. It is an error if the child could not get as far as that call.
  Io<int> try_lock();

 private:
  pid_t child_;
  Descriptor socket_;
  std::string name_;
  LockKind kind_;
};

}  // namespace mpid
