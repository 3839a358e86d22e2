#include "campaign/bit_set.hpp"

#include <algorithm>
#include <cstring>

namespace mpid::campaign {
namespace {

constexpr std::size_t kWordBytes = sizeof(BitWord::bits);

}  // namespace

Bits bits_of(std::string_view map) {
  Bits bits;
  const auto take = [&](std::size_t at, std::size_t bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, map.data() + at, bytes);
    if (word != 0) bits.push_back({static_cast<std::uint32_t>(at / kWordBytes), word});
  };
  const std::size_t rest = map.size() % kWordBytes;
  for (std::size_t at = 0; at < map.size() - rest; at += kWordBytes) take(at, kWordBytes);
  if (rest > 0) take(map.size() - rest, rest);
  return bits;
}

std::string map_of(const Bits& bits, std::size_t size) {
  std::string map(size, '\0');
  for (const BitWord& word : bits) {
    const std::size_t at = word.index * kWordBytes;
    if (at < size) std::memcpy(&map[at], &word.bits, std::min(kWordBytes, size - at));
  }
  return map;
}

Bits BitSet::missing(const Bits& bits) const {
  Bits absent;
  for (const auto& [index, wanted] : bits) {
    const std::uint64_t lacking = wanted & ~word(index);
    if (lacking != 0 && index < kLargestMap / kWordBytes) absent.push_back({index, lacking});
  }
  return absent;
}

Bits BitSet::add(const Bits& bits) {
  Bits added = missing(bits);
  version_ += added.empty() ? 0 : 1;
  for (const auto& [index, lacking] : added) {
    if (index >= words_.size()) words_.resize(index + 1);
    words_[index] = {words_[index].bits | lacking, version_};
  }
  return added;
}

Bits BitSet::since(Version version) const {
  Bits changed;
  if (version == version_) return changed;
  for (std::uint32_t index = 0; index < words_.size(); ++index) {
    if (words_[index].changed_at > version) changed.push_back({index, words_[index].bits});
  }
  return changed;
}

}  // namespace mpid::campaign
