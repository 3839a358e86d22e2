// Runs a whole job in one thread: the daemon's own Nodes, on a seeded network, clock and file system.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "node/node.hpp"
#include "sim/file_system.hpp"
#include "sim/scenario.hpp"

namespace mpid::sim {

struct Proof {
  Seconds began_at{};
  Seconds ended_at{};
  Qualification record;
};

/// What one rank did.
struct Biography {
  bool is_master = false;
  std::optional<Departure> departure{};
  std::optional<Seconds> work_started_at{};
  std::optional<Seconds> work_stopped_at{};
  std::uint64_t heartbeats = 0;
};

/// What happened. Times are the world's, in which a suspension takes no time.
struct History {
  Topology topology{};
  std::vector<Proof> proofs{};
  std::vector<RenewalMetrics> metrics{};
  std::vector<Seconds> signs_of_life{};
  std::vector<Verdict> verdicts{};
  std::vector<Biography> ranks{};
  std::vector<Robbery> robberies{};
  std::optional<int> exit_code{};  ///< None if the job hung.
  Seconds ended_at{};
  bool scratch_left = false;

  std::uint64_t proof_messages = 0;
  std::uint64_t disk_calls = 0;
  std::uint32_t most_phases = 0;  ///< In one renewal, with the roll call.
  std::string trace{};
};

History simulate(const Scenario& scenario, bool traced = false);

}  // namespace mpid::sim
