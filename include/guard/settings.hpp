// What `guard` adds to the settings of the daemon that it launches.
#pragma once

#include "base/mpi_library.hpp"
#include "base/process.hpp"
#include "proof/topology.hpp"

namespace mpid {

enum class OnFailure : std::uint8_t { kStop, kWarn };

struct GuardSettings {
  std::vector<std::string> command{};
  std::vector<std::string> launcher{};  ///< Empty for the library's own, with one rank a host.
  MpiLibrary mpi{};
  /// How many hosts must get a rank, if the launcher can put two on one without saying so. Otherwise 0.
  std::size_t planned_hosts = 0;
  /// Every setting that was given, since a launcher may drop variables.
  std::vector<std::string> daemon_flags{};
  int stop_signal = SIGTERM;
  OnFailure on_failure = OnFailure::kStop;
  std::string mark{};  ///< See GuardLink.
  Identity host{};     ///< Guard's own.
  InheritedSignals inherited_signals{};
};

}  // namespace mpid
