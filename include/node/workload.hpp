// The seam between the proof and the work done under it. All of it runs on the control thread.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ending.hpp"
#include "base/log_line.hpp"
#include "base/time.hpp"
#include "base/work_counts.hpp"
#include "proof/topology.hpp"

namespace mpid {

/// Where a rank stands in the job.
struct Placement {
  Rank rank = kRoot;
  Rank master = kRoot;  ///< A master's own rank.
  std::string start_id{};
  std::vector<MasterRole> masters{};  ///< All of the job's, on a master. Empty on a worker.

  [[nodiscard]] bool is_master() const { return rank == master; }
};

/// What a workload may ask of its rank. None of these calls back into the workload.
class WorkloadHost {
 public:
  virtual ~WorkloadHost() = default;

  /// Reliable and in order between two ranks. A rank may send to itself.
  virtual void send(Rank to, std::string payload) = 0;
  /// Ends the job. The stage and category choose the exit code; rank and host are filled in if left out.
  virtual void fail(Error error) = 0;
  /// Ends the job as planned.
  virtual void finish(StopReason reason) = 0;
  virtual void log(LogLine line) = 0;
};

class Workload {
 public:
  using HeartbeatDone = std::function<void(std::optional<Error>)>;

  virtual ~Workload() = default;

  /// A master starts once the start-up proof has passed, a worker at once. No message comes earlier.
  virtual void start(Instant now) = 0;
  virtual void receive(Rank from, std::string_view payload, Instant now) = 0;
  /// Called on every turn of the loop after `start`. Returns when the next turn is needed at the latest.
  virtual Instant tick(Instant now) = 0;

  /// A master renews its lease before each litmus, and calls `done` now or on a later turn. The root also
  /// calls off any open vote.
  virtual void heartbeat(Instant now, HeartbeatDone done) = 0;
  /// While the root's vote is open no generation starts, for one timeout at most.
  [[nodiscard]] virtual bool vote_open() const = 0;

  /// Hands out nothing more, and winds down within the grace time. Messages and ticks go on. It is called
  /// again if a failure follows a planned stop; after a failure the locks cannot be trusted.
  virtual void stop(bool failed, Instant now) = 0;
  /// True once no child is left and nothing remains to be written. The process may then exit at any moment.
  [[nodiscard]] virtual bool stopped() const = 0;

  /// A master's share; the root adds them up. None until it has read its state.
  [[nodiscard]] virtual std::optional<WorkCounts> counts() const = 0;
};

}  // namespace mpid
