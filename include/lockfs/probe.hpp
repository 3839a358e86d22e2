// The local probe: nine checks that a master makes in DIR on its own, in a temporary folder.
#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"
#include "os/file.hpp"
#include "proof/observation.hpp"

namespace mpid {

struct ProbeConfig {
  std::string directory{};
  std::vector<LockKind> kinds{};
  bool relies_on_durability = false;  ///< Makes the seven checks that are not about locks fatal too.
  Seconds release_timeout{};          ///< How long after the probe's start a released lock may be refused.
};

/// All checks are reported. The error is that of the first fatal one.
ProbeReport probe_file_system(const ProbeConfig& config);

/// Removes a folder of files and empty folders, which may have been closed only a moment ago. A folder that
/// is already gone counts as removed.
Io<Done> remove_scratch_folder(const Descriptor& parent, const std::string& name);

}  // namespace mpid
