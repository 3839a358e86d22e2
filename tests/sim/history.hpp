// What happened in a simulated job. Times are the world's, which goes on during a suspension.
#pragma once

#include "guard/core.hpp"
#include "job/actions.hpp"
#include "sim/scenario.hpp"

namespace mpid::sim {

struct GenerationHistory {
  Seconds began_at{};
  Seconds ended_at{};
  Qualification record;
};

/// A time in which a holder believed that it had a lock which the server had dropped.
struct DroppedLock {
  Seconds from{};
  Seconds until = kForever;
};

struct RankHistory {
  bool is_master = false;
  std::optional<ExitPlan> exit{};
  std::optional<Seconds> first_work_at{};  ///< A master's first request to the store.
  std::optional<Seconds> lease_granted_at{};
  Seconds last_work_at{};  ///< When it last handed out, published or committed an input, or ran one.
  std::uint64_t heartbeats = 0;
};

struct TaskHistory {
  std::optional<Seconds> stopped_at{};  ///< When a warden first signalled it.
  std::optional<Seconds> ended_at{};
};

struct GuardHistory {
  std::optional<Seconds> command_started_at{};
  std::map<std::uint32_t, TaskHistory> tasks{};  ///< By host.
  int signals_relayed = 0;
  std::optional<int> command_status{};  ///< As a shell would give it.
  std::optional<guard::GuardExit> exit{};
  Seconds ended_at{};
  std::string records_sent{};
  std::string records_kept{};
};

struct JobHistory {
  Topology topology{};
  std::vector<GenerationHistory> generations{};
  std::vector<WitnessResult> witness_results{};
  std::vector<FolderAudit> audits{};
  std::vector<RenewalMetrics> metrics{};
  std::vector<Seconds> signs_of_life{};
  std::vector<Verdict> verdicts{};
  std::vector<RankHistory> ranks{};
  std::vector<DroppedLock> dropped_locks{};
  std::optional<GuardHistory> guard{};
  std::map<std::uint32_t, Seconds> last_lease_at{};  ///< By host: when its warden last got one.
  Seconds first_rank_lost_at = kForever;             ///< To a freeze or a cut.
  std::optional<Seconds> closing_began_at{};
  std::optional<Seconds> stop_began_at{};  ///< When the root sent its first Stop.
  std::optional<Seconds> verdict_at{};
  std::optional<int> exit_code{};  ///< None if the job hung.
  bool killed = false;
  Seconds ended_at{};
  bool scratch_left = false;
  std::size_t files_left = 0;  ///< In the scratch folder, before it was removed.

  std::uint64_t proof_messages = 0;
  std::uint64_t disk_calls = 0;
  std::uint32_t most_phases = 0;  ///< In one renewal, with the roll call.
};

}  // namespace mpid::sim
