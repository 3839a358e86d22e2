// The litmus runs in a scratch folder, and the local probe only at start-up. These checks decide whether what
// they have found speaks for DIR, and still does.
#pragma once

#include "proof/records.hpp"
#include "proof/task.hpp"

namespace mpid {

/// DIR's mount, as a master finds it now.
struct MountReading {
  Mount mount{};
  bool holds_scratch = true;  ///< False if the folder of --scratch is on another.

  auto fields() { return std::tie(mount, holds_scratch); }
};

/// The error for a host on which the folder of --scratch is not on `mount`, which is DIR's. It has EXDEV.
Error scratch_on_another_mount(const Mount& mount);

/// At start-up: an error for each master whose DIR lies elsewhere than the root's, seen from the folder of
/// --scratch. Where that folder is shared, the same way from it leads to the same DIR.
std::vector<Error> misplaced_directories(const std::vector<Member>& masters);

/// In a renewal: what is wrong, if anything, with the result of a master's Call::kReadMount.
std::optional<Error> mount_change(const Member& master, Generation generation, const OpResult& result);

}  // namespace mpid
