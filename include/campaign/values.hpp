// What a campaign is made of: inputs, the places where they are kept, and the record of a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.hpp"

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

/// An input that waits to run.
struct Queued {
  Digest input{};
  std::optional<Digest> parent{};
  Bucket filed_in = Bucket::kCorpus;  ///< Where an earlier run under narrower limits has put a copy.
  bool urgent = false;                ///< It is a new seed, and runs next.

  auto fields() { return std::tie(input, parent, filed_in, urgent); }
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
