// An experiment on the file system is a table of steps: in which phase, who makes which calls on which file,
// and with what expected result. This class turns such a table into tasks, and hands the results back to it.
//
// The table is run for several kinds of lock at once. A kind that meets an anomaly drops out of later phases.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "proof/config.hpp"
#include "proof/evidence.hpp"
#include "proof/messages.hpp"

namespace mpid {

/// A test of a cache counts only if its steps are quicker than this. Many caches last one second.
inline constexpr Seconds kLongestCacheTest{0.9};

/// The masters that take part in an experiment, in the order of its ring.
using Team = std::vector<MasterIndex>;

/// Which hosts an audit goes on with, after a census of who shares the folder or a kind of lock.
struct Roster {
  Team sound{};
  std::vector<Error> faults{};  ///< Of the others.
  bool settled = false;         ///< False while a stall has kept the census from ending.
};

/// What the experiments of one generation share.
struct GenerationContext {
  const ProofConfig& config;
  const std::vector<Member>& masters;
  Generation generation = 0;
  Digest members{};           ///< Of the masters as the first roll call found them.
  Instant deadline = kNever;  ///< Of the experiment that runs.
  bool time_is_up = false;
  Evidence evidence{masters, generation};  ///< Whatever is added here fails the generation.
  Qualification result{.generation = generation};

  std::optional<Outcome> litmus_data{};  ///< Whether the litmus's next holders saw what the last ones wrote.
  std::vector<Error> stale_reads{};      ///< Those that did not.
  std::map<std::optional<LockKind>, Roster> rosters{};  ///< The folder's has no kind.
  Team scratch_owners{};  ///< After a census of the folder, one host for each scratch folder that is left.
  std::map<Claim, std::vector<Error>> reversed_trials{};
  std::uint32_t labels = 0;

  [[nodiscard]] bool renewal() const { return generation > 0 && !config.audits(); }
  /// Not if a trial of fresh data follows for each kind of lock, which does that better.
  [[nodiscard]] bool litmus_tests_the_cache() const;
  /// One master for each host that is fit for an experiment with this kind of lock, or with none.
  [[nodiscard]] Team team(std::optional<LockKind> kind) const;
  /// A label that no file of the job has had, since a cache may remember an old name.
  std::string new_label(std::string_view stem);
};

/// A master, and the number of the file on which it does a step.
struct Actor {
  MasterIndex master = 0;
  std::uint32_t file = 0;

  auto operator<=>(const Actor&) const = default;
};
using Actors = std::vector<Actor>;

struct Step {
  int phase = 0;  ///< No master starts a phase before all have ended the one before.
  std::function<Actors(const GenerationContext& context, LockKind kind)> who;
  Purpose file = Purpose::kRound;
  std::vector<Op> ops{};
  std::uint64_t LockCounts::*counts_as = nullptr;  ///< The kind of check that it is in the record, if any.
  bool close_afterwards = false;
  std::string label{};
  bool new_name_each_round = false;
  Pacing pacing{};  ///< The same for all steps of a phase.
};

struct Phase {
  std::vector<std::vector<Task>> tasks{};  ///< By master. Empty once the experiment is over.
  Pacing pacing{};
};

class Experiment {
 public:
  /// The steps are in the order of their phases. `context` must outlive the experiment.
  Experiment(GenerationContext& context, std::vector<LockKind> kinds, std::vector<Step> steps);
  virtual ~Experiment() = default;

  Phase next_phase(Now now);
  /// Both return false, and do nothing, if a result is about a task that the master was not given.
  bool record(MasterIndex master, const PhaseReply& reply);
  bool record_early(MasterIndex master, const OpResult& result);

  /// A master missed the deadline. No phase follows.
  virtual void time_out(Error /*timeout*/) {}
  /// Adds what was found to the generation's result.
  virtual void report() = 0;

 protected:
  struct PlannedTask {
    MasterIndex master;
    std::uint32_t id;
    const Step* step;
    ScratchFile file;
  };

  /// Called for each anomaly and value. An early failure comes twice.
  virtual void on_result(const PlannedTask& task, const OpResult& result) = 0;
  /// Called for each task of a reply, after on_result for the whole reply.
  virtual void on_task(const PlannedTask& /*task*/, bool /*as_expected*/) {}
  virtual void on_reply(MasterIndex /*master*/, const PhaseReply& /*reply*/) {}
  virtual void on_phase(int /*phase*/, Now /*now*/) {}
  /// The table has ended, or no kind is left in it. An experiment with several tables may now `follow`
  /// another.
  virtual void on_end_of_table(Now /*now*/) {}
  /// The last moment at which to `follow` another table instead.
  virtual void before_phase(Now /*now*/) {}
  void follow(std::vector<LockKind> kinds, std::vector<Step> steps);
  [[nodiscard]] std::size_t index_of(const Step& step) const { return &step - steps_.data(); }
  void end_after_this_phase() { next_step_ = steps_.size(); }

  GenerationContext& context_;
  std::vector<LockKind> kinds_;  // Those that have met no anomaly.

 private:
  [[nodiscard]] bool table_ended() const { return kinds_.empty() || next_step_ == steps_.size(); }

  std::vector<Step> steps_;
  std::size_t next_step_ = 0;
  std::vector<std::vector<PlannedTask>> planned_;  // By master and task.
};

}  // namespace mpid
