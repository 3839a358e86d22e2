// What `check` shows people: hosts against lock kinds, the mounts, and the findings that decide nothing.
#pragma once

#include <string>

#include "proof/records.hpp"

namespace mpid {

/// Whole lines about the start-up proof. Hosts with equal results share a row.
std::string lock_table(const Qualification& proof, bool colour);

}  // namespace mpid
