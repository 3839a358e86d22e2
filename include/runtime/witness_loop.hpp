// The process of `symcc-mpid witness`.
#pragma once

#include "job/settings.hpp"

namespace mpid {

/// Runs until TERM, INT or HUP.
[[noreturn]] void run_witness(const Settings& settings, bool colour);

}  // namespace mpid
