// Which processes of a host are the command's: those with guard's mark in their environment, and all that
// descend from one.
#pragma once

#include <set>

#include "base/process.hpp"

namespace mpid::guard {

inline constexpr std::string_view kWardenName = "symcc-warden";
/// A warden has the mark as the value of this variable.
inline constexpr std::string_view kWardenVariable = "SYMCC_WARDEN_OF";

/// `environment` with the mark added. Each guard has a variable of its own, so guards can be nested.
std::vector<std::string> with_mark(std::vector<std::string> environment, const std::string& mark);

enum class Part : std::uint8_t {
  kHead,  ///< Its parent is not of the command, or is a launcher.
  kDescendant,
  kUnread,  ///< It may or may not be of the command. It gets no signal, but is waited for.
  /// These never get the stop signal. They would pass it on to tasks that get their own, or kill those.
  kLauncher,
  kSrun,
};

struct CommandProcess {
  ProcessId id{};
  Part part = Part::kHead;
};

class CommandFinder {
 public:
  /// `network` is the warden's own namespace.
  CommandFinder(std::string mark, std::string network)
      : mark_(std::move(mark)), network_(std::move(network)) {}

  /// It remembers what it has found, so an orphan that has cleared its environment is not lost.
  std::vector<CommandProcess> find(const std::vector<ProcessFacts>& table);

 private:
  [[nodiscard]] bool is_marked(const ProcessFacts& process) const;

  std::string mark_;
  std::string network_;
  std::set<ProcessId> known_;
};

}  // namespace mpid::guard
