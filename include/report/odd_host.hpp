// A double grant takes two hosts. Many of them together can tell which one has the faulty mount.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proof/records.hpp"

namespace mpid {

/// The one host that is party to all double grants of a kind, if other hosts did exclude each other.
std::optional<std::string> odd_host(const LockCounts& counts, const std::vector<Error>& errors,
                                    const std::vector<Member>& members);

}  // namespace mpid
