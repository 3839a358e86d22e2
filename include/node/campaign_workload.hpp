// The workload of `run`: a parallel concolic-execution campaign.
#pragma once

#include <memory>

#include "node/inbox.hpp"
#include "node/settings.hpp"
#include "node/workload.hpp"

namespace mpid {

/// A master's part or a worker's, as `placement` says. The host and the inbox must outlive it.
std::unique_ptr<Workload> make_campaign(const Settings& settings, const Placement& placement,
                                        WorkloadHost& host, Inbox& inbox);

}  // namespace mpid
