// The first exchange of a job: each rank tells the root where it runs, and gets the settings and its role.
#pragma once

#include "job/roles.hpp"
#include "mpi/transport.hpp"

namespace mpid {

struct RoleAssignment {
  Settings settings{};
  Role role{};

  auto fields() { return std::tie(settings, role); }
};

/// Reads this rank's processor name and boot id. Throws if MPI cannot tell the name.
Identity read_identity();

// The root's side.

/// Identities are by rank. The error names a rank that did not report.
Result<std::vector<Identity>> gather_identities(Transport& transport, const Identity& own);
/// Returns the root's own role.
Role send_roles(Transport& transport, const Settings& settings, const Topology& topology,
                const std::string& start_id);
/// Tells all ranks to exit instead, and exits.
[[noreturn]] void abort_bootstrap(Transport& transport, int exit_code);

/// The other ranks' side. It does not return if the root tells them to exit, or is silent.
RoleAssignment await_role(Transport& transport, const Identity& own);

}  // namespace mpid
