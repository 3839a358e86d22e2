// What the journals and findings of all earlier starts add up to. An input's latest run is the one that
// stands.
#pragma once

#include <functional>
#include <map>

#include "campaign/digest_table.hpp"
#include "campaign/finding.hpp"

namespace mpid::campaign {

class History {
 public:
  /// `progress` gets the number of runs that have been read, now and then.
  explicit History(std::function<void(std::uint64_t)> progress = [](std::uint64_t) {})
      : progress_(std::move(progress)) {}

  // Call these for one start after another, oldest first, and in this order.
  void begin_start();
  void add(Finding finding);
  void add_of_replay(Finding finding);
  void add(const SolverRecord& record);
  void add(const DoneRecord& record);

  /// Call it once all is added.
  void sort(const std::function<void(std::uint64_t)>& progress) { done_.sort(progress); }
  [[nodiscard]] bool has_run(const Digest& input) const { return done_.find(input) != nullptr; }
  /// The retry that it is owed, or kNoPass.
  [[nodiscard]] Pass next_pass(const Digest& input) const;
  [[nodiscard]] Bits solved() const { return solved_.all(); }

  /// Without their standard error and sanitizer reports. A crash of both targets is listed once.
  [[nodiscard]] std::vector<const Finding*> findings() const;
  /// Where its latest run has put a copy.
  [[nodiscard]] Bucket filed_in(const Digest& input) const;
  [[nodiscard]] ReplayFinding replay_finding(const Digest& input) const;
  /// Removes the findings that deserve another run under `now`, and returns them.
  std::map<Digest, Finding> take_outdated(const CampaignSettings& now);
  /// Has no `corpus` and no `queued`.
  [[nodiscard]] WorkCounts counts() const;

  /// The latest inputs on which the target worked, the newest last.
  [[nodiscard]] const std::vector<Digest>& controls() const { return controls_; }
  [[nodiscard]] const std::optional<Digest>& writes_on() const { return writes_on_; }
  [[nodiscard]] EngineSignals engine_signals() const { return engine_signals_; }

 private:
  struct DoneInput {
    Digest hash;
  };

  /// A run that is to be retried says so before its journal record. So the run that settles a retry is one
  /// with a journal record alone.
  struct OwedRetry {
    Pass pass = kFirstPass;
    bool capped = false;      ///< Some run of the input was.
    int records_to_come = 0;  ///< In the journals of the current start.
  };

  void add_last_pass(const DoneRecord& record);
  void keep(Finding finding, std::map<Digest, Finding>& findings);
  void note_progress();

  std::function<void(std::uint64_t)> progress_;
  std::uint64_t entries_ = 0;
  DigestTable<DoneInput> done_;
  std::map<Digest, Finding> recorded_;  ///< By the current start. They stand only if its journals agree.
  std::map<Digest, Finding> findings_;
  std::map<Digest, Finding> of_replays_;
  std::map<Digest, OwedRetry> retries_;
  BitSet solved_;
  WorkCounts counts_;
  std::vector<Digest> controls_;
  std::optional<Digest> writes_on_;
  EngineSignals engine_signals_;
};

}  // namespace mpid::campaign
