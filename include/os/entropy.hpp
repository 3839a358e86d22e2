// Random names and epochs, from the kernel.
#pragma once

#include <string>

#include "base/digest.hpp"

namespace mpid {

Digest random_digest();

/// Sixteen hex digits that no other job, start or host will pick.
std::string random_name();

}  // namespace mpid
