// Which launcher started this process, as far as its environment tells.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mpid {

struct Launcher {
  enum class Kind : std::uint8_t { kNone, kHydra, kOpenMpi, kSrun };

  Kind kind = Kind::kNone;
  long tasks = 1;  ///< How many processes it says that it started,
  long task = 0;   ///< and which of them this is.

  static Launcher detect();

  /// How to launch instead, if the launcher started several processes and MPI has not joined them.
  [[nodiscard]] std::optional<std::string> mismatch(int world_size) const;
};

}  // namespace mpid
