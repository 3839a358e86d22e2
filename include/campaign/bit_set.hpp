// Sets of bits that only grow, such as coverage and a solver's map, and the sparse form in which they travel.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace mpid::campaign {

/// Eight bytes of a map.
struct BitWord {
  std::uint32_t index = 0;
  std::uint64_t bits = 0;

  bool operator==(const BitWord&) const = default;
  auto fields() { return std::tie(index, bits); }
};

/// The words of a map that are not zero.
using Bits = std::vector<BitWord>;

/// The largest map that AFL++ announces in its older handshake.
inline constexpr std::size_t kLargestMap = 8U << 20U;

Bits bits_of(std::string_view map);
/// Bits beyond `size` are left out.
std::string map_of(const Bits& bits, std::size_t size);

class BitSet {
 public:
  /// Counts the changes to a set.
  using Version = std::uint64_t;

  /// Returns those that were missing. Bits beyond the largest map are ignored.
  Bits add(const Bits& bits);
  [[nodiscard]] Bits missing(const Bits& bits) const;
  [[nodiscard]] std::uint64_t word(std::uint32_t index) const {
    return index < words_.size() ? words_[index].bits : 0;
  }

  [[nodiscard]] Version version() const { return version_; }
  /// The words that have changed after that version.
  [[nodiscard]] Bits since(Version version) const;
  [[nodiscard]] Bits all() const { return since(0); }

 private:
  struct Word {
    std::uint64_t bits = 0;
    Version changed_at = 0;
  };

  std::vector<Word> words_;
  Version version_ = 0;
};

}  // namespace mpid::campaign
