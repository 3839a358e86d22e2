// What to change after an error, drawn from its category and from the mounts of the hosts that it names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/ending.hpp"
#include "proof/records.hpp"

namespace mpid {

/// For each kind of lock, the one host to blame for its double grants, where that is known.
using OddHosts = std::map<LockKind, std::string>;

/// `members` are those of the start-up proof, or none if it never got that far. A hint is never empty.
std::string hint_for(const Error& error, const std::vector<Member>& members, const OddHosts& odd_hosts = {});

}  // namespace mpid
