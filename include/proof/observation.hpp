// Gathers a master's inputs to a proof. Whatever goes wrong becomes a value, so a rank that fails still takes
// part, and nobody waits for it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <tuple>

#include "base/result.hpp"
#include "proof/capability.hpp"
#include "proof/topology.hpp"

namespace mpid {

inline constexpr std::size_t kMaxNameCharacters = 255;

/// Something that one master found wrong on its own.
inline Error local_error(std::string detail, Category category = Category::kObservation) {
  return {.category = category, .detail = std::move(detail)};
}

/// A probe that fails may still have found the mount, which the hint needs.
struct ProbeReport {
  std::optional<Capability> capability{};
  std::optional<Error> error{};
};

/// Reports all `checks`, which are in the order of ProbeCheck, and the error of the first fatal one. Those
/// that are not about locks are fatal only for a job that `relies_on_durability`, or if the disk is full.
ProbeReport judge_probe(const Mount& mount, const std::vector<Result<Done>>& checks,
                        bool relies_on_durability);

/// Either kind of probe may throw anything. This exception alone is no error: it asks the job to stop.
struct StopRequested {};

using FileSystemProbe = std::function<ProbeReport()>;
using ProcessorProvider = std::function<Identity()>;

/// A master's membership record.
struct Observation {
  std::optional<Capability> capability{};
  std::string name{};  ///< Empty if it could not be read, or is no valid name.
  std::string boot_id{};
  /// The detail joins all causes. The other fields are those of the first.
  std::optional<Error> error{};
  bool stop_requested = false;

  /// Whether a record that came over the network is bounded, and has a name unless it reports failure.
  [[nodiscard]] bool valid() const;

  bool operator==(const Observation&) const = default;
  auto fields() { return std::tie(capability, name, boot_id, error, stop_requested); }
};

/// Calls `probe`, unless it is empty or there is an `existing` capability, and then `processor`, once each.
Observation observe(const std::optional<Capability>& existing, const FileSystemProbe& probe,
                    const ProcessorProvider& processor, const std::optional<Error>& earlier) noexcept;

/// Reads the processor alone, as every rank does before roles are assigned.
Identity identify(const ProcessorProvider& processor) noexcept;

}  // namespace mpid
