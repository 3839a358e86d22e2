// How guard launches its daemon, a `watch` job with a rank on each host that the command can use.
#pragma once

#include "base/process.hpp"
#include "guard/settings.hpp"
#include "job/settings.hpp"

namespace mpid::guard {

std::vector<std::string> launcher_words(const Settings& settings, const GuardSettings& guard);

/// What the daemon may take to exit: the grace time that it gives its workers, and a little more.
inline Seconds daemon_grace(const Settings& settings) { return settings.shutdown_grace + Seconds{5}; }

/// `program` is the path of this executable.
Launch daemon_launch(const Settings& settings, const GuardSettings& guard, const std::string& program,
                     std::vector<std::string> environment);

}  // namespace mpid::guard
