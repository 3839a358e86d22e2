// Advice on how to fix an error, chosen by its category and by the mounts of the hosts that it names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/ending.hpp"
#include "base/mpi_library.hpp"
#include "proof/records.hpp"

namespace mpid {

/// For each kind of lock, the one host to blame for its double grants, where that is known.
using SuspectHosts = std::map<LockKind, std::string>;

struct HintContext {
  std::string directory{};
  std::vector<Member> members{};  ///< Those of the start-up proof, or none if it never got that far.
  SuspectHosts suspect_hosts{};
  std::string scratch{};  ///< The folder of --scratch, if any.
  std::string afl_sync{};
  bool witness_would_do = false;  ///< If the job had only one host.
  std::string witness_host{};     ///< Of a double grant.
  MpiLibrary mpi{};
};

/// A hint is never empty.
std::string hint_for(const Error& error, const HintContext& context);

}  // namespace mpid
