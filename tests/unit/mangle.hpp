// Damages sound input, for the seeded property tests of decoders.
#pragma once

#include <random>
#include <string>

namespace mpid {

/// Changes, removes or repeats a few bytes.
inline std::string mangle(std::string bytes, std::mt19937_64& random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 4) {
      case 0: bytes[at] = static_cast<char>(random()); break;
      case 1: bytes[at] = bytes[random() % bytes.size()]; break;
      case 2: bytes.erase(at, 1 + random() % 8); break;
      default: bytes.insert(at, bytes.substr(random() % bytes.size(), 1 + random() % 8));
    }
  }
  return bytes;
}

}  // namespace mpid
