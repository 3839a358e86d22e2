// The nine things that one host tries in DIR on its own, in a scratch folder that it removes again.
#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"
#include "proof/observation.hpp"
#include "storage/file.hpp"

namespace mpid {

struct ProbePlan {
  std::string directory{};
  std::vector<LockKind> kinds{};
  bool relies_on_durability = false;  ///< Makes the seven checks that are not about locks fatal too.
  Seconds release_patience{};         ///< How far into the probe a released lock may still be refused.
};

/// All checks are reported. The error is that of the first fatal one.
ProbeReport probe_file_system(const ProbePlan& plan);

/// Removes a flat folder whose files were closed a moment ago.
Io<Done> remove_scratch_folder(const Descriptor& parent, const std::string& name);

}  // namespace mpid
