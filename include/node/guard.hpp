// `guard`: launches the daemon beside a command, and lets the command run for as long as the proof holds.
#pragma once

#include <string>
#include <vector>

#include "node/guard_settings.hpp"
#include "node/settings.hpp"

namespace mpid {

/// Call it before any thread exists. It exits past its threads, since one may be stuck in a file system.
[[noreturn]] void run_guard(const Settings& settings, const GuardSettings& guard,
                            const std::vector<std::string>& daemon_environment);

}  // namespace mpid
