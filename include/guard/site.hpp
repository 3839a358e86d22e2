// The place where guard was started, and what any launcher of its daemon must know about it.
#pragma once

#include <functional>

#include "guard/allocation.hpp"

namespace mpid::guard {

/// What may be slow to find out is a function, called only if it matters.
struct Site {
  std::string program{};  ///< The path of this executable.
  std::string host{};
  Environment environment{};
  std::function<bool()> lacks_directory{};      ///< True only if DIR is known not to exist on this host.
  std::function<std::string()> srun_version{};  ///< What `srun --version` prints, or empty.
  /// Returns a path at which a process of this host can read the text.
  std::function<std::string(const std::string&)> as_file{};

  [[nodiscard]] bool is_in(const Allocation& allocation) const;
  /// Each host of the job, and this one.
  [[nodiscard]] std::vector<std::string> hosts_to_cover(const Allocation& allocation) const;
  /// A path at which the hosts stand one on a line.
  [[nodiscard]] std::string host_file(const std::vector<std::string>& hosts) const;
};

}  // namespace mpid::guard
