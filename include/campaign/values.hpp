// What a campaign is made of: inputs, the places where they are kept, and the record of a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "campaign/bit_set.hpp"

namespace mpid::campaign {

/// Numbers the starts of a campaign, from 1. A start yields to any with a higher number.
using Fence = std::uint64_t;

struct Input {
  Digest hash{};
  std::string content{};

  static Input of(std::string content) { return {sha256(content), std::move(content)}; }
  auto fields() { return std::tie(hash, content); }
};

inline std::size_t total_bytes(const std::vector<Input>& inputs) {
  std::size_t bytes = 0;
  for (const Input& input : inputs) bytes += input.content.size();
  return bytes;
}

/// A folder of inputs that are named by their hashes.
enum class Bucket : std::uint8_t { kCorpus, kCrashes, kHangs, kSetAside };
constexpr Bucket last_of(Bucket /*unused*/) { return Bucket::kSetAside; }

/// The order of first runs. Without guidance an input is a new seed, or ordinary.
enum class Priority : std::uint8_t { kSeed, kManyNewEdges, kSomeNewEdges, kNewEdge, kNewCount, kOrdinary };
constexpr Priority last_of(Priority /*unused*/) { return Priority::kOrdinary; }

/// Under guidance an input may run several times. Each pass after the first has an empty solver map.
using Pass = std::uint8_t;
inline constexpr Pass kFirstPass = 0;
inline constexpr Pass kLastPass = 6;
inline constexpr Pass kNoPass = UINT8_MAX;

/// What is filed of an input's deaths in the coverage target. A later value replaces an earlier one.
enum class ReplayFinding : std::uint8_t { kNone, kNotRepeated, kCrash };
constexpr ReplayFinding last_of(ReplayFinding /*unused*/) { return ReplayFinding::kCrash; }

/// An input that waits to run.
struct Queued {
  Digest input{};
  std::optional<Digest> parent{};
  Bucket filed_in = Bucket::kCorpus;  ///< Where a run of an earlier start has put a copy.
  Priority priority = Priority::kOrdinary;
  Pass pass = kFirstPass;     ///< kNoPass if it is done, and waits only for its replay.
  bool needs_replay = false;  ///< Its coverage is not known yet.
  ReplayFinding replay_finding = ReplayFinding::kNone;

  auto fields() { return std::tie(input, parent, filed_in, priority, pass, needs_replay, replay_finding); }
};

/// Says that an input is to run again.
struct Retry {
  Digest input{};
  Pass pass = kLastPass;
  bool capped = false;  ///< The run before it was.

  bool operator==(const Retry&) const = default;
  auto fields() { return std::tie(input, pass, capped); }
};

/// What some runs leave for a later start, beyond their journal records. The two parts are stored as one: the
/// map hides the branch at which a capped run was killed, and only the retry gets past it.
struct SolverRecord {
  std::vector<Retry> retries{};
  Bits solved{};  ///< What the runs have added to the solver's map.

  [[nodiscard]] bool empty() const { return retries.empty() && solved.empty(); }
  bool operator==(const SolverRecord&) const = default;
  auto fields() { return std::tie(retries, solved); }
};

/// Says which input's run first yielded an input.
struct Descent {
  Digest hash{};
  Digest parent{};

  auto fields() { return std::tie(hash, parent); }
};

/// So many controls are kept, and a worker that fails as many in a row is retired.
inline constexpr std::size_t kControlsTried = 3;

/// Journals store these numbers.
enum class RunEnd : std::uint8_t {
  kExited = 0,
  kEngineCrash = 1,  ///< Died of a signal, but not when replayed without symbolic input.
  kCrash = 2,
  kHang = 3,
  kSetAside = 4,  ///< Broke a size limit, or left something other than files.
};
constexpr RunEnd last_of(RunEnd /*unused*/) { return RunEnd::kSetAside; }

/// Where an input belongs after such a run. Every input is in the corpus already.
constexpr Bucket bucket_for(RunEnd end) {
  switch (end) {
    case RunEnd::kCrash: return Bucket::kCrashes;
    case RunEnd::kHang: return Bucket::kHangs;
    case RunEnd::kSetAside: return Bucket::kSetAside;
    default: return Bucket::kCorpus;
  }
}

/// Says that an input has run, and that all its outputs are durable.
struct DoneRecord {
  Digest input{};
  RunEnd end = RunEnd::kExited;
  std::uint32_t generated = 0;

  bool operator==(const DoneRecord&) const = default;
  auto fields() { return std::tie(input, end, generated); }
};

}  // namespace mpid::campaign
