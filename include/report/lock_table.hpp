// The tables that `check` prints: the result for each host and kind of lock, the mounts, and the survey.
#pragma once

#include <string>

#include "proof/records.hpp"

namespace mpid {

/// Renders the start-up proof as complete lines. Hosts with equal results share a row.
std::string lock_table(const Qualification& proof, bool colour);
std::string mount_table(const std::vector<Member>& members, bool colour);

/// Without repeats, since a mount and its superblock both list "rw", and without the client's own address.
std::string comparable_options(const std::string& options);

}  // namespace mpid
