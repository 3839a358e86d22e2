// The first and the last step of the audit of one folder: who takes part, and what all its experiments add up
// to.
#pragma once

#include "proof/experiment.hpp"

namespace mpid {

/// Leaves the hosts out whose roll call has failed. `context.result.errors` are those of the roll call.
void enrol_hosts(GenerationContext& context);

/// `synthetic` says whether the hosts are really one client of the file system.
FolderAudit judge_folder(const GenerationContext& context, bool synthetic);

}  // namespace mpid
