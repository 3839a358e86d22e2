// What `guard` adds to the settings of the daemon that it launches.
#pragma once

#include <csignal>
#include <string>
#include <vector>

namespace mpid {

struct GuardSettings {
  std::vector<std::string> command{};
  std::vector<std::string> launcher{};  ///< Empty for MPICH's, with one rank a host.
  std::vector<std::string>
      daemon_flags{};  ///< Every setting that was given, since a launcher may drop variables.
  int stop_signal = SIGTERM;
};

}  // namespace mpid
