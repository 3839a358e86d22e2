// What this machine is called.
#pragma once

#include <string>

#include "base/result.hpp"

namespace mpid {

/// Tells which boot of which kernel this is.
Io<std::string> read_boot_id();
std::string read_host_name();

}  // namespace mpid
