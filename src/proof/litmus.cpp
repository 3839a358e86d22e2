// The lock litmus. There is one round, with a file of its own, for each host and kind of lock, and all rounds
// run at once. Each host holds one lock and tries to take those that the other hosts hold. Then it passes its
// lock to the next host, which keeps it until the next generation.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "proof/assessment.hpp"
#include "proof/experiments.hpp"
#include "proof/mount_checks.hpp"

namespace mpid {
namespace {

/// Who takes part. The ring numbers its masters from 0, and `team` says which masters of the job those are.
struct Cast {
  Ring ring;
  Team team;
  Generation generation = 0;
  std::vector<LockKind> probed_kinds;  ///< These get no second process.

  [[nodiscard]] MasterIndex holder(std::uint32_t round) const {
    return team.at(ring.holder(round, generation));
  }
};

Cast whole_job(const GenerationContext& context) {
  Team all(context.masters.size());
  std::iota(all.begin(), all.end(), 0);
  const ProofConfig& config = context.config;
  return {config.ring, std::move(all), context.generation,
          config.applications.empty() ? config.kinds : std::vector<LockKind>{}};
}

Actors holders(const Cast& cast, LockKind /*kind*/) {
  Actors actors;
  for (std::uint32_t round = 0; round < cast.ring.hosts; ++round) {
    actors.push_back({cast.ring.holder(round, cast.generation), round});
  }
  return actors;
}

Actors next_holders(const Cast& cast, LockKind kind) {
  Actors actors = holders(cast, kind);
  for (Actor& actor : actors) actor.master = cast.ring.next(actor.master);
  return actors;
}

Actors other_contenders(const Cast& cast, LockKind kind) {
  Actors actors;
  for (const auto [holder, round] : holders(cast, kind)) {
    for (const MasterIndex master : cast.ring.contenders(holder, cast.generation)) {
      if (master != cast.ring.next(holder)) actors.push_back({master, round});
    }
  }
  return actors;
}

/// Some mounts exclude between hosts but not within one, or drop a lock when another process of its host
/// closes the file. The local probe finds only the first, and only for --locks.
Actors unprobed_holders(const Cast& cast, LockKind kind) {
  return std::ranges::count(cast.probed_kinds, kind) == 0 ? holders(cast, kind) : Actors{};
}

Actors all_masters(const Cast& cast, LockKind /*kind*/) {
  Actors actors;
  for (MasterIndex master = 0; master < cast.ring.masters; ++master) actors.push_back({master, master});
  return actors;
}

/// The masters that do not represent a host, and so hold no round's file.
Actors extra_masters(const Cast& cast, LockKind kind) {
  const Actors all = all_masters(cast, kind);
  return {all.begin() + cast.ring.hosts, all.end()};
}

enum LitmusPhase : std::uint8_t { kMakeScratch, kHold, kContend, kRelease, kReacquire };

/// What a holder writes. It makes the file longer in every other generation, and overwrites it in the others.
struct Handover {
  std::string token;
  std::uint64_t offset = 0;
  bool tests_the_cache = true;

  explicit Handover(const GenerationContext& context)
      : token(context.config.token(context.generation).hex()),
        offset(context.renewal() ? context.generation / 2 : 0),
        tests_the_cache(context.litmus_tests_the_cache()) {}
  [[nodiscard]] std::string size() const { return std::to_string(offset + token.size()); }
};

std::vector<Step> litmus_steps(const Cast& cast, LitmusPhase first, const Handover& handover) {
  using enum Call;
  using enum Expect;
  using enum Purpose;
  const auto by = [&cast](Actors (*who)(const Cast&, LockKind)) {
    return [&cast, who](const GenerationContext& /*context*/, LockKind kind) {
      Actors actors = who(cast, kind);
      for (Actor& actor : actors) actor.master = cast.team.at(actor.master);
      return actors;
    };
  };
  const std::vector<Op> same_file{{kStatPath}, {kStatDescriptor, kSameValue}};
  const Op write{kWrite, kSuccess, handover.token, handover.offset};
  const auto read = [&](Expect expect) {
    return Op{kRead, expect, {}, handover.offset, static_cast<std::uint32_t>(handover.token.size())};
  };
  std::vector<Op> contend_and_stay{{kOpen}, {kLock, kRefusal}};
  if (handover.tests_the_cache) contend_and_stay.push_back(read(kAnything));
  contend_and_stay.push_back({kClose, kUndo});
  // A new file is closed once, since a mount of an object store hides it until then.
  // A contender closes the file after a grant: a lock that it kept would refuse the other contenders.
  // The next holder keeps it open and may read it, so that its cache has something to go stale.
  // A holder keeps the file open after its unlock, so that it is the unlock that is tested, and not the
  // close.
  const auto root_once = [](const GenerationContext& context, LockKind kind) {
    return kind == context.config.kinds.front() ? Actors{{0, 0}} : Actors{};
  };
  // A mount is read ahead of the other calls, so that they meet any change that the reading has seen.
  const auto all_once_in_renewal = [&cast](const GenerationContext& context, LockKind kind) {
    return context.renewal() && kind == context.config.kinds.front() ? all_masters(cast, kind) : Actors{};
  };
  // clang-format off
  std::vector<Step> steps{
      {kMakeScratch, root_once,            kFolder,  {{kMakeFolder}}},
      {kHold,        by(holders),          kRound,   {{kCreate}, {kClose}, {kOpen}, {kLock}}},
      {kHold,        by(unprobed_holders), kRound,   {{kLockInChild, kRefusal}, {kKillChild, kAnything}}},
      {kHold,        by(all_masters),      kControl, {{kCreate}}},
      {kContend,     all_once_in_renewal,  kFolder,  {{kReadMount, kValueOrErrno}}},
      {kContend,     by(holders),          kRound,   same_file, &LockCounts::identity_checks},
      {kContend,     by(next_holders),     kRound,   contend_and_stay, &LockCounts::contention_checks},
      {kContend,     by(other_contenders), kRound,   {{kOpen}, {kLock, kRefusal}, {kClose, kAnything}},
                                                     &LockCounts::contention_checks},
      {kContend,     by(all_masters),      kControl, {{kLock}, {kUnlock}}},
      {kContend,     by(extra_masters),    kControl, same_file, &LockCounts::identity_checks},
      {kRelease,     by(holders),          kRound,   {write, {kUnlock}}, nullptr, true},
      {kReacquire,   by(next_holders),     kRound,   {{kLock, kEventualGrant}, read(kValue), {kSize, kValue}},
                                                     &LockCounts::release_checks},
  };
  // clang-format on
  std::erase_if(steps, [&](const Step& step) { return step.phase < first; });
  return steps;
}

class Litmus : public Experiment {
 public:
  Litmus(GenerationContext& context, Cast cast, const std::vector<LockKind>& kinds, LitmusPhase first,
         Evidence& evidence)
      : Experiment(context, {}, {}), cast_(std::move(cast)), evidence_(evidence) {
    follow(kinds, litmus_steps(cast_, first, handover_));
    for (const LockKind kind : kinds) counts_[kind].kind = kind;
  }

  void time_out(Error timeout) override {
    evidence_.add(std::move(timeout));
    kinds_.clear();
  }

 protected:
  void on_result(const PlannedTask& task, const OpResult& result) override {
    const LockKind kind = task.file.kind;
    const Purpose purpose = task.file.purpose;
    const MasterIndex holder = purpose == Purpose::kRound ? cast_.holder(task.file.number) : task.master;
    if (!result.anomaly) return compare(task.master, holder, kind, result.value);
    evidence_.add(task.master, task.file, result, holder);
    if (purpose == Purpose::kControl && task.step->counts_as == nullptr)
      bad_controls_.emplace(task.master, kind);
    // A running job must stop at once. Start-up goes on with the other kinds, to say which would do.
    if (purpose == Purpose::kFolder || context_.renewal()) end_after_this_phase();
  }

  void compare(MasterIndex reader, MasterIndex writer, LockKind kind, const std::string& value) {
    handed_over_ = true;
    if (value == handover_.token || value == handover_.size()) return;
    const Member& member = context_.masters[reader];
    Error stale = blame(member, context_.generation, Category::kStaleData,
                        fmt::format("{} got the {} lock, but not what {} had written under it",
                                    describe(member), name(kind), describe(context_.masters[writer])));
    stale.lock_kind = kind;
    stale.other_rank = context_.masters[writer].rank;
    stale_reads_.push_back(std::move(stale));
  }

  void on_phase(int phase, Now now) override {
    if (phase == kContend) cached_at_ = now.real;
  }
  void on_end_of_table(Now now) override { quick_ = now.real - cached_at_ < kLongestCacheTest; }

  /// Tells the trial of fresh data, and `data_coherent`, what the next holders have read.
  void report_data() {
    if (!handed_over_) return;
    const bool conclusive = quick_ && context_.evidence.empty();
    context_.litmus_data = !stale_reads_.empty() ? Outcome::kFails
                           : conclusive          ? Outcome::kHolds
                                                 : Outcome::kUndecided;
    context_.stale_reads = stale_reads_;
  }

  void on_task(const PlannedTask& task, bool as_expected) override {
    LockCounts& counts = counts_.at(task.file.kind);
    const auto check = task.step->counts_as;
    if (check == &LockCounts::identity_checks && task.file.purpose == Purpose::kRound) ++counts.rounds;
    // A refusal shows nothing if the same master was also refused a free lock.
    if (check == &LockCounts::contention_checks && bad_controls_.contains({task.master, task.file.kind}))
      return;
    if (check != nullptr && as_expected) ++(counts.*check);
  }

  /// A kind has passed only if nothing went wrong with it and every planned check was made.
  [[nodiscard]] std::vector<LockCounts> counts() const {
    std::vector<LockCounts> all;
    for (auto [kind, counts] : counts_) {
      counts.passed = true;
      counts.passed = std::ranges::count(kinds_, kind) > 0 && counts == cast_.ring.full_counts(kind);
      all.push_back(counts);
    }
    return all;
  }

  std::vector<Error> stale_reads_;

 private:
  Cast cast_;
  Evidence& evidence_;
  Handover handover_{context_};
  RealInstant cached_at_;
  bool handed_over_ = false;
  bool quick_ = false;
  std::map<LockKind, LockCounts> counts_;
  std::set<std::pair<MasterIndex, LockKind>> bad_controls_;
};

class DecidingLitmus final : public Litmus {
 public:
  /// A renewal starts with contention, since its locks are held already.
  explicit DecidingLitmus(GenerationContext& context)
      : Litmus(context, whole_job(context), context.config.kinds,
               context.generation == 0 ? kMakeScratch : kContend, context.evidence) {}

  void report() override {
    Qualification& result = context_.result;
    result.locks = counts();
    // A changed mount counts only if the litmus has found nothing, since that tells better what is broken.
    if (context_.evidence.empty()) {
      for (const Error& error : context_.renewal() ? mount_changes_ : misplaced_directories(context_.masters))
        context_.evidence.add(error);
    }
    result.errors = context_.evidence.errors();
    report_data();
    if (result.errors.empty()) result.errors = disagreements();
    if (result.errors.empty())
      result.transcript = context_.config.transcript(context_.generation, context_.members, result.locks);
  }

 private:
  /// What the root has asked of one master, and the master's last word on what it has done.
  struct Account {
    CallTally asked;
    Digest signature;
  };

  void on_result(const PlannedTask& task, const OpResult& result) override {
    if (task.step->ops.front().call != Call::kReadMount) return Litmus::on_result(task, result);
    if (auto change = mount_change(context_.masters[task.master], context_.generation, result))
      mount_changes_.push_back(std::move(*change));
  }

  void on_task(const PlannedTask& task, bool as_expected) override {
    Litmus::on_task(task, as_expected);
    for (const Op& op : task.step->ops) accounts_.at(task.master).asked.add(task.file.kind, op);
  }

  void on_reply(MasterIndex master, const PhaseReply& reply) override {
    accounts_.at(master).signature = reply.signature;
  }

  /// A reply lists only what went wrong, so one from a master that has skipped a call looks like any other.
  [[nodiscard]] std::vector<Error> disagreements() const {
    std::vector<Error> errors;
    const auto add = [&](const Member& member, std::string_view what) {
      errors.push_back(blame(member, context_.generation, Category::kObservation,
                             fmt::format("master {} {}", member.rank, what)));
    };
    for (MasterIndex master = 0; master < accounts_.size(); ++master) {
      const auto& [asked, signature] = accounts_[master];
      if (signature != context_.config.signature(context_.generation, context_.members, asked))
        add(context_.masters[master], "does not agree on the transcript");
    }
    if (errors.empty() && !std::ranges::all_of(context_.result.locks, &LockCounts::passed))
      add(context_.masters.front(), "did not ask for all the checks of a full pass");
    return errors;
  }

  std::vector<Account> accounts_{context_.masters.size()};
  std::vector<Error> mount_changes_;
};

class SurveyLitmus final : public Litmus {
 public:
  SurveyLitmus(GenerationContext& context, const std::vector<LockKind>& kinds)
      : Litmus(context, whole_job(context), kinds, kHold, own_evidence_) {}

  void report() override { context_.result.survey = Survey{counts(), own_evidence_.errors()}; }

 private:
  Evidence own_evidence_{context_.masters, context_.generation};
};

/// Takes the hosts that it finds at fault off the roster, so that the trials go on with the others.
class AuditLitmus final : public Litmus {
 public:
  AuditLitmus(GenerationContext& context, Cast cast, LockKind kind)
      : Litmus(context, std::move(cast), {kind}, kHold, own_evidence_), kind_(kind) {}

  void report() override {
    Roster& roster = context_.rosters.at(kind_);
    std::set<std::optional<Rank>> faulty;
    for (Error& error : own_evidence_.errors()) {
      error.lock_kind = kind_;
      faulty.insert(error.rank);
      roster.faults.push_back(std::move(error));
    }
    ensure(!faulty.empty() || counts().at(0).passed, "a litmus that meets no fault makes all its checks");
    std::erase_if(roster.sound,
                  [&](MasterIndex host) { return faulty.contains(context_.masters[host].rank); });
    context_.result.assessments.push_back(assess({Guarantee::kExclusion, kind_}, roster.faults));
    context_.stale_reads.insert(context_.stale_reads.end(), stale_reads_.begin(), stale_reads_.end());
  }

 private:
  LockKind kind_;
  Evidence own_evidence_{context_.masters, 0};
};

}  // namespace

std::unique_ptr<Experiment> audit_litmus(GenerationContext& context, LockKind kind) {
  Team team = context.team(kind);
  const auto hosts = static_cast<std::uint32_t>(team.size());
  if (hosts < 2) return nullptr;
  return std::make_unique<AuditLitmus>(
      context, Cast{{hosts, hosts, context.config.ring.max_contenders}, std::move(team), 0, {}}, kind);
}

std::unique_ptr<Experiment> lock_litmus(GenerationContext& context) {
  return std::make_unique<DecidingLitmus>(context);
}

std::unique_ptr<Experiment> other_kinds_litmus(GenerationContext& context) {
  // Any other failure, such as a folder that is not shared, would only repeat.
  const auto about_one_kind = [](const Error& error) {
    return (error.lock_kind || error.guarantee) && error.category != Category::kNotShared &&
           error.category != Category::kTimeout;
  };
  if (!context.config.survey || !std::ranges::all_of(context.result.errors, about_one_kind)) return nullptr;
  std::vector<LockKind> others(kAllLockKinds.begin(), kAllLockKinds.end());
  for (const LockKind kind : context.config.kinds) std::erase(others, kind);
  return std::make_unique<SurveyLitmus>(context, others);
}

}  // namespace mpid
