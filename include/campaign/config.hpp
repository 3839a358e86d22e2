// The settings of a campaign, and what each master knows from the start: its peers, and who owns which hash.
#pragma once

#include <optional>
#include <vector>

#include "base/ids.hpp"
#include "base/time.hpp"
#include "campaign/ownership.hpp"

namespace mpid {

/// Our folder under --afl-sync.
inline constexpr std::string_view kOurPeerName = "symcc-mpid";

/// In bytes of inputs. Users cannot change these, but the simulator makes them tiny.
struct TransferLimits {
  std::uint64_t large_bytes = 64U << 10U;  ///< A message with less goes at once.
  std::uint64_t piece_bytes = 4U << 20U;
  std::uint64_t room_bytes = 32U << 20U;  ///< For a master's workers, and as much for other masters.

  auto fields() { return std::tie(large_bytes, piece_bytes, room_bytes); }
};

/// What `run` adds to a job's settings. Folders are absolute, since ranks need not share a working directory.
struct CampaignSettings {
  std::vector<std::string> target{};  ///< The program and its arguments, as typed.
  std::string working_directory{};    ///< Rank 0's.
  std::vector<std::string> input_directories{};
  std::string failed_directory{};  ///< DIR unless -f is given.
  Seconds run_timeout{};
  Seconds max_idle{};  ///< May be infinite.
  Seconds lease_ttl{};
  std::optional<std::uint64_t> max_runs{};
  std::optional<std::uint64_t> max_corpus{};
  std::optional<std::uint64_t> memory_limit{};  ///< Bytes.
  bool solver_map = true;
  std::uint64_t input_max_bytes = 0;
  std::uint64_t result_max_bytes = 0;
  std::uint64_t result_max_objects = 0;
  std::string extension{};  ///< Of the input file, without the dot.
  TransferLimits transfers{};
  std::string coverage_target{};  ///< As typed. Empty for none.
  Seconds solve_cap{};            ///< CPU time.
  Seconds replay_timeout{};
  std::uint64_t smallest_reserve = 8;  ///< Users cannot change it, but the simulator does.
  std::string afl_sync{};              ///< Empty for none.

  [[nodiscard]] bool guided() const { return !coverage_target.empty(); }
  /// The target's command, with the coverage target as its program.
  [[nodiscard]] std::vector<std::string> coverage_command() const {
    std::vector<std::string> command = target;
    command.at(0) = coverage_target;
    return command;
  }
  auto fields() {
    return std::tie(target, working_directory, input_directories, failed_directory, run_timeout, max_idle,
                    lease_ttl, max_runs, max_corpus, memory_limit, solver_map, input_max_bytes,
                    result_max_bytes, result_max_objects, extension, transfers, coverage_target, solve_cap,
                    replay_timeout, smallest_reserve, afl_sync);
  }
};

namespace campaign {

struct MasterConfig {
  Rank self = kRoot;
  std::string host{};
  std::vector<Rank> workers{};  ///< This master's own.
  Ownership ownership{};
  CampaignSettings settings{};
  Seconds shutdown_grace{};
  Seconds answer_limit{};  ///< How long another master may leave a message unanswered.
};

}  // namespace campaign
}  // namespace mpid
