// Plays a Script between each host and its neighbour, and assesses the claim. One fault shows that it fails.
// It holds only if the turns were quick enough to beat a cache and every pair has really raced, and until
// then the trial is repeated with new files. After a stall it is undecided.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "proof/assessment.hpp"
#include "proof/experiments.hpp"
#include "proof/script.hpp"

namespace mpid {
namespace {

/// By then a cache of one second has expired.
constexpr Seconds kTimeForCaches{1.5};
/// A round of calls that lasts this long has stalled. A later attempt may be luckier, but an application need
/// not be: a MooseFS client that stalls also returns stale data.
constexpr Seconds kShortestStall{20};
constexpr int kMostRallies = 5;
constexpr Seconds kTimeForRallies{1};
/// For a trial that decides nothing, and so must not hold up the job.
constexpr int kMostUnrequiredAttempts = 3;

Script script_of(Guarantee guarantee) {
  switch (guarantee) {
    case Guarantee::kFreshData: return fresh_data_script();
    case Guarantee::kByteRanges: return byte_ranges_script();
    case Guarantee::kSharedLocks: return shared_locks_script();
    case Guarantee::kCloseToOpen: return close_to_open_script();
    case Guarantee::kExclusiveCreate: return exclusive_create_script();
    case Guarantee::kAtomicRename: return atomic_rename_script();
    case Guarantee::kLockedAppend: return locked_append_script();
    case Guarantee::kAtomicAppend: return atomic_append_script();
    case Guarantee::kDisjointWrites: return disjoint_writes_script();
    default:
      ensure(guarantee == Guarantee::kSharedMmap, "the litmus and the census test the other guarantees");
  }
  return shared_mmap_script();
}

/// Whether a failed call shows that the mount lacks what the script needs, rather than that it is in trouble.
bool shows_lack(int error_number) {
  return is_unsupported(error_number) ||
         std::ranges::count(std::array{ENOENT, ESTALE, ENODEV, EPERM}, error_number) > 0;
}

/// Pair p is the team's host p, as the owner, and the next one. Its files have the number p.
using Pairs = std::vector<std::uint32_t>;

class Trial final : public Experiment {
 public:
  Trial(GenerationContext& context, Claim claim, Team team, bool required)
      : Experiment(context, {}, {}), claim_(claim), team_(std::move(team)), required_(required) {
    std::iota(pairs_.begin(), pairs_.end(), 0);
    if (has_race()) yet_to_race_ = pairs_;
  }

  /// Counts what the litmus has already seen.
  void add_stale_reads() {
    for (const Error& stale : context_.stale_reads) {
      if (claim_.guarantee == Guarantee::kFreshData && stale.lock_kind == claim_.kind) add(stale);
    }
  }

  void time_out(Error timeout) override {
    if (part_ == Part::kSecondInspection)
      timeout.detail += "; a file had looked wrong, and was to be read again";
    if (part_ == Part::kAfterPause && close_deferral() > Seconds{0})
      timeout.detail += fmt::format("; SMB defers a close for {:g} s here, and the test must outwait that",
                                    close_deferral().count());
    add(std::move(timeout));
  }

  void report() override {
    if (errors_.empty() && part_ != Part::kOver) return;  // A stop has cut it short.
    if (errors_.empty()) withhold_pass_for_rare_faults();
    if (errors_.empty() && !conclusive()) {
      errors_.push_back(about_claim({.stage = context_.renewal() ? Stage::kRenewal : Stage::kStartup,
                                     .category = Category::kTimeout,
                                     .generation = context_.generation,
                                     .detail = why_inconclusive()}));
      // A mount that has become slow is no reason to end a job.
      if (required_ && !context_.renewal()) context_.evidence.add(errors_.back());
    }
    const bool reversed = team_.front() > team_.back();
    if (reversed) return void(context_.reversed_trials[claim_] = errors_);
    context_.result.assessments.push_back(assess(claim_, errors_, elapsed_));
    if (required_) context_.result.errors = context_.evidence.errors();
  }

 private:
  enum class Part : std::uint8_t {
    kNone,
    kPreparation,
    kTurns,
    kRally,
    kAfterPause,
    kRace,
    kInspection,
    kSecondInspection,
    kRemoval,
    kLateRemoval,  ///< After the renewal, which has no time left for it.
    kOver
  };

  [[nodiscard]] bool has_race() const { return !script_.race.empty() && !context_.renewal(); }
  [[nodiscard]] bool conclusive() const {
    return turns_count_ && yet_to_race_.empty() && !stall_ && !broken_off_;
  }
  [[nodiscard]] MasterIndex master_of(std::uint32_t pair, Side side) const {
    return team_[(pair + (side == Side::kOwner ? 0 : 1)) % team_.size()];
  }

  [[nodiscard]] Seconds close_deferral() const {
    Seconds longest{0};
    for (const MasterIndex master : team_) {
      if (const auto& capability = context_.masters[master].capability)
        longest = std::max(longest, capability->mount.close_deferral());
    }
    return longest;
  }

  void on_end_of_table(Now now) override {
    if (part_ == Part::kNone) began_at_ = now.real;
    elapsed_ = now.real - began_at_;
    std::vector<Step> steps;
    for (turns_.clear(); steps.empty() && part_ != Part::kOver; steps = steps_of_part(now))
      part_ = next_part(now);
    follow({claim_.kind.value_or(LockKind::kFlock)}, std::move(steps));
  }

  void on_reply(MasterIndex /*master*/, const PhaseReply& reply) override {
    if (reply.longest_round >= stall_.value_or(kShortestStall)) stall_ = reply.longest_round;
  }

  void before_phase(Now now) override {
    // A file that has looked wrong is read again even so, or a lost write would pass for a slow mount.
    if (has_time(now) || part_ == Part::kSecondInspection) return;
    broken_off_ = part_ != Part::kRemoval;
    part_ = Part::kLateRemoval;
    turns_.clear();
    std::vector<Step> steps = removal_steps();
    for (Step& step : steps) {
      step.phase = 0;
      step.pacing.after_generation = true;
    }
    follow(kinds_, std::move(steps));
  }

  Part next_part(Now now) {
    if (!errors_.empty()) {
      const bool ends_at_once =
          part_ == Part::kNone || part_ == Part::kRemoval || (required_ && context_.renewal());
      return ends_at_once ? Part::kOver : Part::kRemoval;
    }
    switch (part_) {
      case Part::kNone: return has_time(now) ? begin_attempt(now) : Part::kOver;
      case Part::kPreparation: turns_began_at_ = now.real; return Part::kTurns;
      case Part::kTurns:
        quickest_turns_ = std::min(quickest_turns_, now.real - turns_began_at_);
        turns_count_ = !script_.beats_a_cache || quickest_turns_ < kLongestCacheTest;
        return Part::kRally;
      case Part::kRally:
        return ++rallies_ < kMostRallies && now.real - turns_began_at_ < kTimeForRallies ? Part::kRally
                                                                                         : Part::kAfterPause;
      case Part::kAfterPause: return Part::kRace;
      case Part::kRace: return Part::kInspection;
      case Part::kInspection:
      case Part::kSecondInspection: return judge() ? Part::kRemoval : Part::kSecondInspection;
      default: return may_try_again(now) ? begin_attempt(now) : Part::kOver;
    }
  }

  /// A renewal that misses its deadline ends the job. So its trials begin phases only in the first quarter of
  /// its time, and a mount that is quick enough for the litmus has the rest for the last of them.
  [[nodiscard]] bool has_time(Now now) const {
    return !context_.renewal() || now.running < context_.deadline - 0.75 * context_.config.timeout;
  }

  [[nodiscard]] bool may_try_again(Now now) const {
    if (conclusive() || stall_ || context_.renewal()) return false;
    if (!required_ && !context_.config.audits() && attempts_ >= kMostUnrequiredAttempts) return false;
    // The first attempt may have paid for a mount that was cold, so its length says little about the
    // second's.
    const Seconds last = now.running - attempt_began_at_;
    return now.running + (attempts_ == 1 ? std::min(last, kTimeForCaches) : last) < context_.deadline;
  }

  Part begin_attempt(Now now) {
    ++attempts_;
    rallies_ = 0;
    attempt_began_at_ = now.running;
    prefix_ = context_.new_label(name(claim_.guarantee)) + "-";
    if (turns_count_) pairs_ = yet_to_race_;
    return Part::kPreparation;
  }

  std::vector<Step> steps_of_part(Now now) {
    std::vector<Step> steps;
    const auto add_turns = [&](const std::vector<Turn>& turns, const Pairs& pairs) {
      for (const Turn& turn : turns) steps.push_back(step_of(turn, pairs));
    };
    if (part_ == Part::kPreparation) add_turns(script_.preparation, pairs_);
    if (part_ == Part::kTurns) add_turns(script_.turns, pairs_);
    const bool in_full = turns_count_ && !context_.renewal();
    if (part_ == Part::kRally && in_full) add_turns(script_.rally, pairs_);
    if (part_ == Part::kAfterPause && in_full) add_turns(script_.after_a_pause, pairs_);
    if (part_ == Part::kRace) return race_steps();
    if (part_ == Part::kInspection || part_ == Part::kSecondInspection) add_turns(script_.inspection, pairs_);
    if (part_ == Part::kAfterPause && !steps.empty())
      steps.front().pacing.delay =
          std::max(kTimeForCaches + close_deferral() - (now.real - turns_began_at_), Seconds{0});
    if (part_ == Part::kSecondInspection) steps.front().pacing.delay = kTimeForCaches;
    return part_ == Part::kRemoval ? removal_steps() : steps;
  }

  Step step_of(const Turn& turn, const Pairs& pairs) {
    Actors actors;
    for (const std::uint32_t pair : pairs) actors.push_back({master_of(pair, turn.side), pair});
    Step step{.phase = turn.phase,
              .who = [actors](const GenerationContext&, LockKind) { return actors; },
              .file = Purpose::kLabelled,
              .ops = turn.ops,
              .label = prefix_ + std::string(turn.file)};
    for (Op& op : step.ops) {
      if (op.call == Call::kRenameTo || op.call == Call::kLinkFrom) op.data = prefix_ + op.data;
    }
    turns_.push_back(turn);
    return step;
  }

  // Even pairs race first and then odd ones. If their number is odd, the last shares a host with one of each.
  std::vector<Step> race_steps() {
    std::map<int, Pairs> heats;
    for (const std::uint32_t pair : yet_to_race_)
      heats[pair % 2 == 0 && pair + 1 == team_.size() ? 2 : static_cast<int>(pair % 2)].push_back(pair);
    std::vector<Step> steps;
    for (const auto& [heat, pairs] : heats) {
      for (Turn turn : script_.race) {
        turn.phase = heat;
        steps.push_back(in_rounds(step_of(turn, pairs)));
      }
    }
    return steps;
  }

  [[nodiscard]] Step in_rounds(Step step) const {
    step.pacing = script_.pacing;
    step.new_name_each_round = script_.new_name_each_round;
    return step;
  }

  // Each owner removes its own files, since they are too many for the root in a large job.
  std::vector<Step> removal_steps() {
    std::map<std::string_view, Call> files;
    std::map<std::string_view, Call> series;
    const auto note = [](auto& removals, const Turn& turn) {
      Call& removal = removals.try_emplace(turn.file, Call::kUnlink).first->second;
      if (turn.ops.front().call == Call::kMakeFolder) removal = Call::kRemoveFolder;
    };
    for (const auto* turns : {&script_.preparation, &script_.turns}) {
      for (const Turn& turn : *turns) note(files, turn);
    }
    for (const Turn& turn : script_.race) {
      if (has_race() && script_.new_name_each_round) note(series, turn);
    }
    std::vector<Step> steps;
    const auto step = [&](int phase, Side side, std::string_view file, Call call) {
      return step_of({phase, side, file, {{call, Expect::kAnything}}}, pairs_);
    };
    for (const Side side : {Side::kOwner, Side::kNeighbour}) {
      for (const auto& [file, removal] : files) steps.push_back(step(0, side, file, Call::kClose));
    }
    for (const auto& [file, removal] : files) steps.push_back(step(1, Side::kOwner, file, removal));
    for (const auto& [file, removal] : series)
      steps.push_back(in_rounds(step(2, Side::kOwner, file, removal)));
    return steps;
  }

  void on_result(const PlannedTask& task, const OpResult& result) override {
    const Turn& turn = turns_.at(index_of(*task.step));
    if (!result.anomaly) return readings_[task.file.number][{turn.side, turn.file}].push_back(result);
    const bool described = result.anomaly == Anomaly::kGranted || result.anomaly == Anomaly::kRefused ||
                           result.anomaly == Anomaly::kChanged;
    add_fault(task.file.number, turn.side, described ? turn.fault : "", result);
  }

  /// Returns false if the files are to be inspected once more.
  bool judge() {
    std::map<std::uint32_t, Judgement> judgements;
    for (const auto& [pair, readings] : std::exchange(readings_, {}))
      judgements[pair] = script_.judge(readings);
    const auto fails = [](const auto& each) { return each.second.outcome == Outcome::kFails; };
    if (part_ == Part::kInspection && !script_.inspection.empty() && std::ranges::any_of(judgements, fails))
      return false;
    for (const auto& [pair, judgement] : judgements) {
      if (judgement.failure || judgement.outcome == Outcome::kFails)
        add_fault(pair, Side::kNeighbour, judgement.fault, judgement.failure.value_or(OpResult{}));
    }
    std::erase_if(yet_to_race_,
                  [&](std::uint32_t pair) { return judgements.at(pair).outcome == Outcome::kHolds; });
    return true;
  }

  void add_fault(std::uint32_t pair, Side side, std::string_view fault, const OpResult& result) {
    const Member& member = context_.masters[master_of(pair, side)];
    const Member& other =
        context_.masters[master_of(pair, side == Side::kOwner ? Side::kNeighbour : Side::kOwner)];
    const bool stale = claim_.guarantee == Guarantee::kFreshData;
    Error error =
        blame(member, context_.generation, stale ? Category::kStaleData : Category::kBrokenGuarantee, "");
    if (!fault.empty()) {
      error.detail = fmt::format(fmt::runtime(fault), describe(member), describe(other),
                                 claim_.kind ? name(*claim_.kind) : "");
    } else if (result.anomaly == Anomaly::kNotReleased) {
      error.category = Category::kTimeout;
      error.detail = fmt::format("at the time limit, {} was still refused a lock that {} had released",
                                 describe(member), describe(other));
    } else {
      if (result.anomaly != Anomaly::kRefused && !shows_lack(result.error_number))
        error.category = Category::kIoError;
      error.detail = fmt::format("in a test of {} with {}", describe(member), describe(other));
    }
    if (!result.failed_call.empty()) error.detail += ": " + result.failed_call;
    error.error_number = result.error_number;
    error.other_rank = other.rank;
    add(std::move(error));
  }

  void add(Error error) {
    if (!blamed_.insert(error.rank).second) return;
    errors_.push_back(about_claim(std::move(error)));
    if (required_) context_.evidence.add(errors_.back());
  }

  void withhold_pass_for_rare_faults() {
    if (script_.rare_fault_of == nullptr) return;
    for (const MasterIndex master : team_) {
      const Member& member = context_.masters[master];
      const std::string_view fault = member.capability ? script_.rare_fault_of(member.capability->mount) : "";
      if (!fault.empty())
        add(blame(member, context_.generation, Category::kTimeout,
                  fmt::format("{} uses {}", describe(member), fault)));
    }
  }

  [[nodiscard]] Error about_claim(Error error) const {
    error.guarantee = claim_.guarantee;
    error.lock_kind = claim_.kind;
    return error;
  }

  [[nodiscard]] std::string why_inconclusive() const {
    if (attempts_ == 0 || broken_off_)
      return "the mount was too slow for the time that a later proof gives it";
    if (stall_) return fmt::format("the mount stalled in it for {:.0f} s", stall_->count());
    if (!turns_count_) {
      return fmt::format("its steps took {:.2f} s, and must take less than {:g} s to beat a cache",
                         quickest_turns_.count(), kLongestCacheTest.count());
    }
    const auto racer = [this](Side side) {
      return describe(context_.masters[master_of(yet_to_race_.at(0), side)]);
    };
    return fmt::format("{} and {} never ran close enough together to race", racer(Side::kOwner),
                       racer(Side::kNeighbour));
  }

  const Claim claim_;
  const Script script_ = script_of(claim_.guarantee);
  const Team team_;
  const bool required_;

  Part part_ = Part::kNone;
  std::vector<Turn> turns_;  // One for each step of the current table.
  RealInstant began_at_;
  Seconds elapsed_{};
  Seconds quickest_turns_ = kNever.time_since_epoch();
  bool turns_count_ = false;
  std::optional<Seconds> stall_;
  bool broken_off_ = false;
  Pairs yet_to_race_;
  std::vector<Error> errors_;
  std::set<std::optional<Rank>> blamed_;

  // The current attempt.
  int attempts_ = 0;
  int rallies_ = 0;
  Instant attempt_began_at_;
  RealInstant turns_began_at_;
  std::string prefix_;
  Pairs pairs_ = Pairs(team_.size());
  std::map<std::uint32_t, Readings> readings_;
};

}  // namespace

std::unique_ptr<Experiment> trial(GenerationContext& context, Claim claim) {
  Team team = context.team(claim.kind);
  const bool audit = context.config.audits();
  const bool required = !audit && std::ranges::count(context.config.required, claim) > 0;
  // Start-up goes on after one required guarantee has failed, to name all that do.
  // One that is not required is not tried for the next kind of lock if it was undecided.
  const bool undecided =
      std::ranges::count(context.result.assessments, Outcome::kUndecided, &Assessment::outcome) > 0;
  const bool worth_it = required ? context.result.errors.empty() || !context.renewal()
                                 : context.result.errors.empty() && !undecided;
  if (team.size() < 2 || !(audit || (context.result.transcript && worth_it))) return nullptr;
  auto made = std::make_unique<Trial>(context, claim, std::move(team), required);
  made->add_stale_reads();
  return made;
}

std::unique_ptr<Experiment> reversed_trial(GenerationContext& context, Claim claim) {
  Team team = context.team(claim.kind);
  const auto first = std::ranges::find(context.result.assessments, claim, &Assessment::claim);
  if (first == context.result.assessments.end() || first->outcome != Outcome::kFails) return nullptr;
  if (team.size() < 3 || first->errors.size() == team.size()) return nullptr;
  std::ranges::reverse(team);
  return std::make_unique<Trial>(context, claim, std::move(team), false);
}

}  // namespace mpid
