// The first exchange of a job: each rank tells the root where it runs, and gets the settings and its role.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "base/result.hpp"
#include "mpi/transport.hpp"
#include "node/terms.hpp"

namespace mpid {

struct Welcome {
  Settings settings{};
  Role role{};

  auto fields() { return std::tie(settings, role); }
};

/// Reads this rank's processor name and boot id. Throws if it cannot.
Identity read_identity();

/// In a rehearsal a rank goes by the name of its pretend host.
Identity disguise(Identity identity, Rank rank, const Settings& settings);

/// The root's side. Identities are by rank; the error names a rank that did not report.
Result<std::vector<Identity>, Error> gather_identities(Transport& transport, const Identity& own);
void welcome(Transport& transport, const Settings& settings, const std::vector<Role>& roles);
/// The job ends before it has begun.
[[noreturn]] void dismiss(Transport& transport, int exit_code);

/// The other ranks' side. It does not return if the root dismisses them, or is silent.
Welcome report_to_root(Transport& transport, const Identity& own);

}  // namespace mpid
