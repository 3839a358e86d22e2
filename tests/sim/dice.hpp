// The one source of chance in a simulation.
#pragma once

#include <cstdint>
#include <random>

#include "base/time.hpp"

namespace mpid::sim {

/// The standard distributions differ between libraries, and a seed must replay anywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }
  bool one_in(std::uint64_t n) { return below(n) == 0; }
  Seconds up_to(Seconds limit) { return limit * (static_cast<double>(engine_() >> 11U) * 0x1p-53); }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace mpid::sim
