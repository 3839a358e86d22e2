// Prints the seconds that one jitter decision takes: one call of D(g), with its SHA-256.
#include <fmt/format.h>

#include <chrono>

#include "base/ensure.hpp"
#include "proof/renewal_schedule.hpp"

int main() {
  using namespace mpid;
  constexpr Generation kDecisions = 200'000;
  const RenewalPolicy policy{.interval = Seconds{60}, .jitter = 0.1};
  Seconds planned{};
  const auto began = std::chrono::steady_clock::now();
  for (Generation generation = 1; generation <= kDecisions; ++generation) {
    planned += renewal_delay(policy, generation);
  }
  const Seconds spent = std::chrono::steady_clock::now() - began;
  ensure(planned / kDecisions > policy.interval, "the delays are jittered");
  fmt::print("{}\n", spent.count() / kDecisions);
}
