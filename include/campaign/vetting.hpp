// Decides which runs count. A dead end, a crash or a hang looks the same whether the input or a broken target
// is to blame.
//
// So such a run is held until a later one on the same worker shows that the target works. If none comes by
// itself, the worker gets a control: an input on which the target has worked before. A worker that fails its
// controls is retired, and the inputs that it held are queued again.
#pragma once

#include <deque>
#include <map>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class Vetting {
 public:
  /// What follows from one answer of a worker.
  struct Ruling {
    std::vector<FinishedRun> fair{};  ///< These may be committed.
    std::vector<Queued> unfair{};     ///< These must run again, elsewhere.
  };

  /// `config` must outlive it.
  explicit Vetting(const MasterConfig& config);

  Ruling ran(Rank worker, FinishedRun run, const RunReport& report, Instant now, Actions& out);
  Ruling control_ran(Rank worker, const RunReport& report, Actions& out);
  Ruling retire(Rank worker, Error fault, Actions& out);
  /// The worker gets nothing more, and what it holds stays queued for the next start.
  void stops(Rank worker) { workers_.at(worker).stopping = true; }
  void learn(const Controls& controls);

  /// The control that this worker should run next, if any. It counts as under way from then on.
  std::optional<Digest> take_control(Rank worker, bool has_other_work, Instant now);
  /// Whether the control under way may end at its first output. It then says nothing about an engine that
  /// dies later.
  [[nodiscard]] bool control_is_brief(Rank worker) const { return workers_.at(worker).control_is_brief; }
  /// The control could not be read, which says nothing about the worker.
  void lose_control(Rank worker);
  void control_returned(Rank worker) { workers_.at(worker).control.reset(); }
  [[nodiscard]] bool control_under_way(Rank worker, const Digest& input) const;
  /// When a held run will have waited long enough for a control.
  [[nodiscard]] Instant next_control() const;

  /// False for a worker that is retired, stopping or under suspicion, or that holds as many runs as it may.
  [[nodiscard]] bool takes_inputs(Rank worker) const;
  /// For a planned stop: warns of the findings that are still held.
  void report_held_findings(Actions& out) const;
  [[nodiscard]] bool knows_an_output() const { return !controls_.empty() || health_.writes_on; }
  /// No control is under way or still to be run.
  [[nodiscard]] bool settled() const;
  [[nodiscard]] std::size_t retired_workers() const { return retired_; }
  [[nodiscard]] bool all_retired() const { return retired_ == workers_.size(); }
  [[nodiscard]] TargetHealth health() const;
  /// Whether `health` now differs from `reported` in something that the root waits for.
  [[nodiscard]] bool differs_from(const TargetHealth& reported) const;

 private:
  struct Standing {
    std::vector<FinishedRun> held;
    std::size_t held_findings = 0;
    std::size_t held_writers = 0;
    Instant control_at = kNever;
    std::optional<Digest> control;
    bool control_is_candidate = false;
    bool control_is_brief = false;
    std::vector<Digest> failed_controls;
    bool retired = false;
    bool stopping = false;

    /// The engine of a run that is set aside may have crashed too.
    [[nodiscard]] bool may_hold_engine_crash() const;
  };

  /// Returns whether the run shows that the target works.
  bool weigh(const RunReport& report);
  [[nodiscard]] bool excuses(const Standing& worker, const RunReport& control) const;
  Ruling vouch(Standing& worker);
  void remember(const Digest& control);
  [[nodiscard]] bool holds_unproven_runs() const;
  [[nodiscard]] static bool full(const Standing& worker);
  static std::vector<FinishedRun> release(Standing& worker);

  const MasterConfig& config_;
  std::map<Rank, Standing> workers_;
  std::size_t retired_ = 0;
  std::deque<Digest> controls_;  ///< The newest first.
  std::deque<Digest> candidates_;
  bool lenient_ = false;
  std::uint64_t silent_runs_ = 0;
  TargetHealth health_;
};

}  // namespace mpid::campaign
