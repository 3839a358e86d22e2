// What guard finds out about the place where it was started, before it launches anything.
#pragma once

#include "base/result.hpp"
#include "guard/launch.hpp"
#include "runtime/log.hpp"

namespace mpid {

/// An error says why guard cannot start here, and gives its exit code.
Result<guard::DaemonPlan> prepare_daemon(const Settings& settings, const GuardSettings& guard,
                                         const std::vector<std::string>& environment, Log& log);

/// Does not return if the daemon's launcher has started this process in place of srun. See guard/hydra.hpp.
void start_proxies_if_asked(int argc, char** argv);

}  // namespace mpid
