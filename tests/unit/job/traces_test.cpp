// Each file in tests/traces is what the simulator prints for an example, with comments between its lines.
#include <filesystem>
#include <fstream>

#include "sim/examples.hpp"
#include "unit/catch.hpp"

namespace mpid::sim {
namespace {

TEST_CASE("the traces are what the simulator does") {
  const char* const folder = std::getenv("TRACES");
  REQUIRE(folder != nullptr);
  std::size_t compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".txt") continue;
    std::ifstream file(entry.path());
    std::string expected;
    for (std::string line; std::getline(file, line);) {
      if (!line.empty() && !line.starts_with('#')) expected += line + '\n';
    }
    INFO("`simulate " << entry.path().stem().string() << "` prints the trace as it is now");
    const Simulation simulation = simulate_example(entry.path().stem());
    CHECK(simulation.trace == expected);
    CHECK(simulation.broken.empty());
    ++compared;
  }
  CHECK(compared == examples().size());
}

}  // namespace
}  // namespace mpid::sim
