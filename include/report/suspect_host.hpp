// Finds the host with the faulty mount. One double grant involves two hosts, but several may single one out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proof/records.hpp"

namespace mpid {

/// The one host that is involved in all double grants of a kind, if other hosts did exclude each other.
std::optional<std::string> suspect_host(const LockCounts& counts, const std::vector<Error>& errors,
                                        const std::vector<Member>& members);

}  // namespace mpid
