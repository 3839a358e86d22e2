// One rank of a job, once roles are dealt. It feeds messages and time to the cores of its role, and carries
// out their actions on a Machine. It makes no system call of its own, so the simulator runs it as it ships.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "node/machine.hpp"
#include "node/observer.hpp"
#include "node/root.hpp"
#include "node/terms.hpp"
#include "node/workload.hpp"
#include "proof/participant.hpp"

namespace mpid {

struct Departure {
  int exit_code = kExitOk;
  bool together = true;  ///< All ranks have been told to leave. If not, this one must abort the job.
};

class Node final : private WorkloadHost {
 public:
  struct Birth {
    Rank rank = kRoot;
    Identity identity;
    Role role;
    Instant launched_at;
  };
  using WorkloadMaker = std::function<std::unique_ptr<Workload>(const Placement&, WorkloadHost&)>;

  /// `make_workload` is empty if there is only the proof to do.
  Node(const Settings& settings, const Birth& birth, Machine& machine, const WorkloadMaker& make_workload,
       Instant now);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  void receive(Rank from, std::string_view bytes, Instant now);
  /// Call it after any event, and at the latest at the time that it returns.
  Instant turn(Instant now);
  void fail(Error error) override;
  void finish(StopReason reason) override;
  /// This process did not run for so long.
  void forgive(Seconds suspension);

  [[nodiscard]] const std::optional<Departure>& departure() const { return departure_; }
  /// When a message of the proof or the stop last came or went, the same for the workload, and when a request
  /// is next expected.
  [[nodiscard]] Instant active_at() const { return active_at_; }
  [[nodiscard]] Instant worked_at() const { return worked_at_; }
  [[nodiscard]] Instant expected_at() const { return participant_.expected_at(); }

 private:
  /// The life of the workload, and then of the files that a master must put away.
  enum class Labour : std::uint8_t { kWaiting, kWorking, kWindingDown, kWindingDownAfterFailure, kCancelled };
  enum class Chore : std::uint8_t { kNotBegun, kRunning, kDone, kAbandoned };

  void send(Rank to, std::string payload) override;
  void log(LogLine line) override { machine_.log(std::move(line)); }

  // Events and actions, in node.cpp.
  void set_clock(Instant reading);
  void queue(Actions actions);
  void settle();
  void dispatch(Rank from, Message message);
  void carry_out(Action action);
  void start_work();
  [[nodiscard]] bool work_begun() const {
    return labour_ != Labour::kWaiting && labour_ != Labour::kCancelled;
  }
  [[nodiscard]] std::optional<WorkCounts> own_work() const;
  void note_traffic(const Message& message);

  // The way out, in node_stop.cpp.
  void end(End end);
  void obey(const Stop& stop);
  void stop_work(bool failed);
  void begin_chore(Chore& chore, Duty duty);
  bool chore_over(Chore& chore);
  void wind_down();
  [[nodiscard]] Farewell own_farewell() const;
  void pronounce(const Farewell& all);

  Machine& machine_;
  Neighbour self_;
  Seconds grace_;
  LifeCycle life_;
  Participant participant_;
  Observer observer_;
  std::optional<Root> root_;
  std::unique_ptr<Workload> workload_;

  Instant now_;
  Seconds clock_offset_{};
  Instant active_at_;
  Instant worked_at_;
  std::deque<Action> actions_;
  std::uint64_t dropped_ = 0;

  Labour labour_ = Labour::kWaiting;
  std::vector<std::pair<Rank, std::string>> early_work_;

  std::optional<Error> own_error_;
  std::optional<Error> cause_;
  Chore closing_ = Chore::kNotBegun;
  Chore removal_ = Chore::kNotBegun;
  Instant chore_deadline_ = kNever;
  std::optional<Farewell> farewell_;
  std::optional<Departure> departure_;
};

}  // namespace mpid
