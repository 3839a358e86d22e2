// How the root takes a campaign's folder for a new start, and reads what earlier starts left there.
#pragma once

#include <functional>

#include "base/ending.hpp"
#include "campaign/actions.hpp"
#include "storage/state_folder.hpp"

namespace mpid {

struct ClaimRequest {
  std::string directory;
  std::string failed_directory;
  std::vector<LockKind> locks;
  bool locks_proved = true;  ///< If not, a mount without locks is put up with, and only the fence guards DIR.
  std::vector<std::string> target{};
  std::string working_directory{};
};

struct HeldClaim {
  StateFolder state;  ///< Holds the job lock.
  campaign::Claimed claimed;
};

/// Gives the corpus to `deal` a part at a time. A folder that is in use, or of another version, is not
/// changed.
Result<HeldClaim, Error> claim_campaign(const ClaimRequest& request,
                                        const std::function<void(campaign::Inventory)>& deal);

}  // namespace mpid
