// Judges what a run has left in its output folder.
#pragma once

#include "base/result.hpp"
#include "campaign/config.hpp"
#include "campaign/values.hpp"

namespace mpid::campaign {

/// An entry of the output folder, at any depth.
struct OutputEntry {
  std::string path{};       ///< From the output folder.
  bool regular = false;     ///< Also false if it could not be examined for a reason that the target caused.
  std::uint64_t bytes = 0;  ///< 0 unless it is a regular file.
  std::chrono::nanoseconds modified_at{};
};
using OutputListing = Io<std::vector<OutputEntry>>;

/// A listing may end after this many entries, since it is over the limit by then.
constexpr std::uint64_t longest_listing(const CampaignSettings& limits) {
  return 2 * limits.result_max_objects + 1;
}

/// Whether a call on the output folder failed because of the disk, and not because of the target.
constexpr bool is_disk_fault(const IoError& error) {
  return error.number != ENOENT && error.number != EACCES && error.number != ENOTDIR && error.number != ELOOP;
}

/// How the entries break a limit on a whole result, in words. Empty if they do not.
std::string broken_limit(const std::vector<OutputEntry>& entries, const CampaignSettings& limits);

struct RunOutputs {
  std::vector<OutputEntry> usable{};  ///< Oldest first.
  bool wrote = false;                 ///< The target left something, usable or not.
  bool dropped = false;               ///< Something that it left is not among the usable files.
  std::string set_aside_for{};        ///< Why the input must be set aside, if it must.

  void reject(std::string reason) {
    wrote = dropped = true;
    set_aside_for = std::move(reason);
  }
};

/// The newest file of a target that was killed may be torn. It is kept all the same: more often it is whole,
/// and the very one that gets past a crash.
RunOutputs select_outputs(const std::vector<OutputEntry>& entries, const CampaignSettings& limits);

}  // namespace mpid::campaign
