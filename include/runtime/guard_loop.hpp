// The loop that joins a GuardCore to the daemon, the command, signals and the metrics file.
#pragma once

#include "guard/settings.hpp"
#include "job/settings.hpp"

namespace mpid {

/// Call it before any thread exists. It exits without waiting for its threads, since one may be stuck.
[[noreturn]] void run_guard(const Settings& settings, GuardSettings guard,
                            const std::vector<std::string>& daemon_environment);

}  // namespace mpid
