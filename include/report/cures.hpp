// The cures that depend most on the type of mount. docs/file-systems.md says which of them have been tried.
#pragma once

#include <string>

#include "report/situation.hpp"

namespace mpid {

/// For locks that do not exclude, or that the mount does not offer.
std::string broken_lock_cure(const Situation& situation);

std::string lost_lock_cure(const Situation& situation);

/// The mount option that helps, if one is known, and then what the application can do instead.
std::string guarantee_cure(Guarantee guarantee, const Situation& situation);

}  // namespace mpid
