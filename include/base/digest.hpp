// SHA-256 digests: epochs, tokens, transcripts and the names of inputs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace mpid {

struct Digest {
  std::array<std::uint8_t, 32> bytes{};

  /// Reads exactly 64 hex digits of either case.
  static std::optional<Digest> from_hex(std::string_view text);
  [[nodiscard]] std::string hex() const;
  /// The first eight bytes as a big-endian number.
  [[nodiscard]] std::uint64_t prefix() const;

  auto operator<=>(const Digest&) const = default;
  auto fields() { return std::tie(bytes); }
};

/// Names a job. It seeds the renewal jitter and is part of every token and transcript.
using Epoch = Digest;

Digest sha256(std::string_view content);

}  // namespace mpid
