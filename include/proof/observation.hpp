// Gathers a master's inputs to a proof. Whatever goes wrong becomes a value, so a rank that fails still takes
// part, and nobody waits for it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <tuple>

#include "base/ending.hpp"
#include "proof/capability.hpp"
#include "proof/topology.hpp"

namespace mpid {

inline constexpr std::size_t kMaxNameCharacters = 255;

struct LocalError {
  std::string text{};
  Category category = Category::kObservation;
  int error_number = 0;
  std::optional<LockKind> lock_kind{};

  bool operator==(const LocalError&) const = default;
  auto fields() { return std::tie(text, category, error_number, lock_kind); }
};

/// A probe that fails may still have found the mount, which the hint needs.
struct ProbeReport {
  std::optional<Capability> capability{};
  std::optional<LocalError> error{};
};

/// Either kind of probe may throw anything. This exception alone is no error: it asks the job to stop.
struct StopRequested {};

using FileSystemProbe = std::function<ProbeReport()>;
using ProcessorProvider = std::function<Identity()>;

/// A master's membership record.
struct Observation {
  std::optional<Capability> capability{};
  std::string name{};  ///< Empty if it could not be read, or is no valid name.
  std::string boot_id{};
  /// The text joins all causes. The other fields are those of the first.
  std::optional<LocalError> error{};
  bool stop_requested = false;

  /// Whether a record that came over the network is bounded, and has a name unless it reports failure.
  [[nodiscard]] bool valid() const;

  bool operator==(const Observation&) const = default;
  auto fields() { return std::tie(capability, name, boot_id, error, stop_requested); }
};

/// Calls `probe`, unless it is empty or there is an `existing` capability, and then `processor`, once each.
Observation observe(const std::optional<Capability>& existing, const FileSystemProbe& probe,
                    const ProcessorProvider& processor, const std::optional<LocalError>& earlier) noexcept;

/// Reads the processor alone, as every rank does before roles are dealt.
Identity identify(const ProcessorProvider& processor) noexcept;

}  // namespace mpid
