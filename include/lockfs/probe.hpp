// The local probe: nine checks that a master makes on DIR's mount on its own, in a temporary folder.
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
  std::string scratch{};              ///< The folder of --scratch, if any.
  std::string process_table{};        ///< This process's own. Without it nothing is marked or swept.

  /// Where the litmus's folder goes.
  [[nodiscard]] const std::string& scratch_parent() const { return scratch.empty() ? directory : scratch; }
  /// A campaign's checks are of what it does in DIR itself, which may have a quota or a layout of its own.
  [[nodiscard]] const std::string& probe_parent() const {
    return relies_on_durability ? directory : scratch_parent();
  }
};

/// All checks are reported. The error is that of the first fatal one.
ProbeReport probe_file_system(const ProbeConfig& config);

/// Removes a folder of files and empty folders, which may have been closed only a moment ago. A folder that
/// is already gone counts as removed.
Io<Done> remove_scratch_folder(const Descriptor& parent, const std::string& name);

}  // namespace mpid
