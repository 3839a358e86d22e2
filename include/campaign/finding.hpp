// A finding: a run that did not simply exit, with all that is needed to understand and repeat it.
#pragma once

#include <array>
#include <string_view>

#include "base/process.hpp"
#include "base/work_counts.hpp"
#include "campaign/config.hpp"
#include "campaign/values.hpp"

namespace mpid::campaign {

enum class FindingKind : std::uint8_t {
  kCrash,        ///< The target died without the solver too.
  kHang,         ///< It ran out of time without the solver too.
  kEngineCrash,  ///< It died twice with the solver, and not without.
  kSlowSolve,    ///< It ran out of time with the solver, and not without.
  kNotRepeated,  ///< It died once, and then neither without the solver nor with it.
  kCramped,      ///< It exited, but came so close to its limit on memory that the solver may have given up.
  kSetAside,     ///< It broke a size limit, or left something other than files.
};
constexpr FindingKind last_of(FindingKind /*unused*/) { return FindingKind::kSetAside; }

struct FindingType {
  FindingKind kind;
  std::string_view name;  ///< As records spell it.
  std::string_view noun;
  RunEnd journalled_as;
  std::uint64_t WorkCounts::*count;
};

inline constexpr std::array<FindingType, 7> kFindingTypes{{
    {FindingKind::kCrash, "crash", "crash", RunEnd::kCrash, &WorkCounts::crashes},
    {FindingKind::kHang, "hang", "hang", RunEnd::kHang, &WorkCounts::hangs},
    {FindingKind::kEngineCrash, "engine_crash", "engine crash", RunEnd::kEngineCrash,
     &WorkCounts::engine_crashes},
    {FindingKind::kSlowSolve, "slow_solve", "slow solve", RunEnd::kExited, &WorkCounts::slow_solves},
    {FindingKind::kNotRepeated, "not_repeated", "unrepeated crash", RunEnd::kEngineCrash,
     &WorkCounts::not_repeated},
    {FindingKind::kCramped, "cramped", "cramped run", RunEnd::kExited, &WorkCounts::cramped_runs},
    {FindingKind::kSetAside, "set_aside", "set-aside input", RunEnd::kSetAside, &WorkCounts::set_aside},
}};

constexpr const FindingType& type_of(FindingKind kind) {
  return kFindingTypes.at(static_cast<std::size_t>(kind));
}
constexpr Bucket bucket_for(FindingKind kind) { return bucket_for(type_of(kind).journalled_as); }

/// What the worker saw.
struct Symptom {
  FindingKind kind = FindingKind::kCrash;
  std::string cause{};  ///< One line. Findings that probably have the same cause have the same line.
  int signal = 0;
  std::string sanitizer_report{};
  std::string error_tail{};
  std::uint64_t input_bytes = 0;
  bool timed_out = false;  ///< One of its launches did, as may the solving of an input that crashes.

  [[nodiscard]] bool is_engine_crash() const { return kind == FindingKind::kEngineCrash; }
  [[nodiscard]] ReplayFinding as_replay_finding() const {
    return kind == FindingKind::kCrash ? ReplayFinding::kCrash : ReplayFinding::kNotRepeated;
  }
  auto fields() {
    return std::tie(kind, cause, signal, sanitizer_report, error_tail, input_bytes, timed_out);
  }
};

struct Finding {
  Digest input{};
  std::optional<Digest> parent{};
  Symptom symptom{};
  std::string host{};

  // The settings of its start. There is no target if an earlier release found it, which kept no records.
  std::vector<std::string> target{};
  std::string working_directory{};
  std::string extension{};
  Seconds run_timeout{};
  std::optional<std::uint64_t> memory_limit{};

  [[nodiscard]] bool has_record() const { return !target.empty(); }
  /// Whether a limit that may have caused it, or cost it outputs, is wider in `now`.
  [[nodiscard]] bool deserves_another_run(const CampaignSettings& now) const {
    if (symptom.timed_out && now.run_timeout > run_timeout) return true;
    return memory_limit && (!now.memory_limit || *now.memory_limit > *memory_limit);
  }
};

/// The signals of the engine crashes that a campaign has filed. They are the engine's own bugs, so a control
/// that dies of one does not show a broken host.
struct EngineSignals {
  std::uint64_t bits = 0;

  void add(int signal) { bits |= signal_bit(signal); }
  void add(EngineSignals others) { bits |= others.bits; }
  [[nodiscard]] bool has(int signal) const { return (bits & signal_bit(signal)) != 0; }
  auto fields() { return std::tie(bits); }
};

/// What a run shows about the target on that worker.
enum class TargetEvidence : std::uint8_t {
  kNone,   ///< It wrote nothing: the input may be a dead end, or the target broken.
  kWrote,  ///< It wrote outputs, but then died, hung, or was capped or set aside.
  kWorks,  ///< It wrote outputs, and then ended well or was only slow to solve.
};
constexpr TargetEvidence last_of(TargetEvidence /*unused*/) { return TargetEvidence::kWorks; }

/// A run on its way from the worker's report to the journal.
struct FinishedRun {
  Queued queued{};
  std::uint32_t generated = 0;
  std::optional<Symptom> symptom{};
  std::uint64_t ticket = 0;  ///< Of the offers of its outputs.
  bool capped = false;
  Bits solved{};
  Pass next_pass = kNoPass;

  [[nodiscard]] DoneRecord record() const {
    return {queued.input, symptom ? type_of(symptom->kind).journalled_as : RunEnd::kExited, generated};
  }
};

}  // namespace mpid::campaign
