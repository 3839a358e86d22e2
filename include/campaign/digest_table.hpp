// A table of entries with a `hash`, at no cost in memory beyond their own size. It is filled, sorted and then
// searched.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>

#include "base/digest.hpp"

namespace mpid::campaign {

template <typename Entry>
class DigestTable {
 public:
  void add(const Entry& entry) { parts_.at(entry.hash.bytes.front()).push_back(entry); }
  /// A large table takes minutes, so after each part it tells how many entries are sorted.
  void sort(const std::function<void(std::uint64_t)>& progress) {
    std::uint64_t sorted = 0;
    for (std::deque<Entry>& part : parts_) {
      std::ranges::sort(part, {}, &Entry::hash);
      if (!part.empty()) progress(sorted += part.size());
    }
  }
  /// An interpolation search: hashes are spread evenly, and each step in a large table misses the cache.
  [[nodiscard]] const Entry* find(const Digest& hash) const {
    const std::deque<Entry>& part = parts_.at(hash.bytes.front());
    const std::uint64_t wanted = key(hash);
    std::uint64_t least = 0;
    std::uint64_t most = UINT32_MAX;
    for (std::size_t begin = 0, end = part.size(); begin < end;) {
      const std::size_t guess = begin + (end - begin) * (wanted - least) / (most - least + 1);
      const Entry& entry = part[guess];
      if (entry.hash == hash) return &entry;
      if (entry.hash < hash) {
        begin = guess + 1;
        least = key(entry.hash);
      } else {
        end = guess;
        most = key(entry.hash);
      }
    }
    return nullptr;
  }

 private:
  /// The four bytes after the one that picks the part.
  static std::uint32_t key(const Digest& hash) { return static_cast<std::uint32_t>(hash.prefix() >> 24U); }

  std::array<std::deque<Entry>, 256> parts_;  // A vector would double its memory as it grows.
};

}  // namespace mpid::campaign
